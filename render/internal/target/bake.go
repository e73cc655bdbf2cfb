package target

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"maps"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

//go:embed finish.sh
var finishScript string

// addBake renders the builder of a pool that prepares its root disk, and has replicas clone that one's image.
func (b *Builder) addBake() {
	baker := b.baker()
	if baker == nil {
		return
	}
	prepare := b.pool.Params.Storage.Prepare
	// What is in the image depends on neither the builder's size nor jumpset's own part of its user data.
	unnamed := canonical.Object(baker.virtualMachine(spec.Replica{}, guest{}).Spec)
	machine := gjson.GetBytes(unnamed,
		"[dataVolumeTemplates.#.spec,template.spec.[volumes,architecture,domain.firmware]]").Raw
	revision := contract.Hash(
		fmt.Append(nil, prepare.CloudInit, b.contentsNamedIn(string(unnamed)), machine, baker.sourceRevisions()))
	image := contract.ImageName(b.pool.Name, revision)
	builder := spec.Replica{Name: contract.BuilderName(b.pool.Name, revision)}

	guest := baker.guest(builder)
	vm := baker.virtualMachine(builder, guest)
	finish(vm)
	vm.Annotations = spec.Union(b.meta("", "").Annotations, map[string]string{
		contract.AnnotationDeferDisks: "false", contract.AnnotationBakes: image,
		contract.AnnotationBakeTimeout: prepare.Timeout.Duration.String(),
		contract.AnnotationBakeReports: fmt.Sprint(prepare.CloudInit != ""),
	})
	b.markClosed(vm)
	logConsole(vm)
	metas := []*metav1.ObjectMeta{&vm.ObjectMeta, &vm.Spec.Template.ObjectMeta}
	for i := range vm.Spec.DataVolumeTemplates {
		metas = append(metas, &vm.Spec.DataVolumeTemplates[i].ObjectMeta)
	}
	for _, secret := range guest.secrets {
		metas, b.Images = append(metas, &secret.ObjectMeta), append(b.Images, spec.Built{Object: secret})
	}
	for _, meta := range metas {
		delete(meta.Labels, contract.LabelReplica)
	}
	b.Images, b.imageOf[contract.RootDisk] = append(b.Images, spec.Built{Object: vm, Newer: b.newerFeatures()}), image
}

// baker makes VMs with the pool's machine and root disk, and the builder's guest. It is nil if there is no builder.
func (b *Builder) baker() *Builder {
	prepare := b.pool.Params.Storage.Prepare
	if prepare == nil || len(b.pool.Disks) == 0 || !b.pool.Disks[0].Value.Managed() {
		return nil
	}
	pool := *b.pool
	pool.Class.ReclaimPolicy = contract.Delete
	pool.Disks = slices.Concat(pool.Disks[:1], pool.BuilderDisks)
	pool.Networks = []spec.Placed[spec.Network]{{Value: spec.PodNetwork(), At: pool.ParamsAt}}
	// With no port listed, masquerade would forward them all.
	pool.Ports, pool.ServiceType = []spec.NamedPort{{Name: "discard", Port: 9}}, spec.Tunnel
	pool.Params.ReadinessProbe, pool.Params.Annotations = nil, nil
	pool.Params.Guest = spec.Guest{Sysprep: prepare.Sysprep, CloudInitConfigDrive: pool.Params.CloudInitConfigDrive}
	pool.UserData, pool.CloudInit = withFinish(prepare.CloudInit), spec.CloudInitSource{}
	imageOf := maps.Clone(b.imageOf)
	maps.DeleteFunc(imageOf, func(disk, _ string) bool { return disk != contract.RootDisk })
	return &Builder{pool: &pool, imageOf: imageOf}
}

func (b *Builder) sourceRevisions() (revisions []string) {
	for _, disk := range b.pool.Disks {
		if source := disk.Value.Source; source != nil {
			revisions = append(revisions, source.Revision)
		}
	}
	return revisions
}

// withFinish adds finish.sh to user data of any kind. cloud-init tells that of plain text by its first line.
func withFinish(userData string) string {
	if userData == "" {
		return ""
	}
	var body strings.Builder
	message := multipart.NewWriter(&body)
	script := strings.NewReplacer("FAILED", contract.BakeFailed, "DONE", contract.BakeDone).Replace(finishScript)
	// Nothing here can fail: the boundary is well formed, and the writer is in memory.
	utilruntime.Must(message.SetBoundary("jumpset-" + contract.Hash([]byte(userData))))
	for _, part := range [][2]string{{"text/x-shellscript-per-boot", script}, {"text/plain", userData}} {
		// cloud-init garbles all but ASCII in a part that is not encoded.
		writer, err := message.CreatePart(textproto.MIMEHeader{
			"Content-Type": {part[0] + "; charset=utf-8"}, "Content-Transfer-Encoding": {"base64"},
		})
		utilruntime.Must(err)
		fmt.Fprint(writer, base64.StdEncoding.EncodeToString([]byte(part[1])))
	}
	utilruntime.Must(message.Close())
	return fmt.Sprintf("Content-Type: multipart/mixed; boundary=%s\r\nMIME-Version: 1.0\r\n\r\n%s", message.Boundary(), &body)
}
