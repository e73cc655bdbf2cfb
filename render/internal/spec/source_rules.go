package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

func (p *Pool) resolveVolume(at tree.At, volume *Volume) bool {
	slices.Sort(volume.AccessModes)
	volume.AccessModes = slices.Compact(volume.AccessModes)
	if ref := volume.SourceRef; ref != nil {
		ref.Namespace = cmp.Or(ref.Namespace, &p.Params.Namespace)
	}
	if (volume.Source != nil && !p.resolveSource(at.Key("source"), volume.Source)) || !at.Sound() {
		return false
	}
	if !volume.Imported() {
		p.unused(at.Key("importPerReplica"), at.Key("source"), "on a disk that is not downloaded")
	} else if !volume.ImportPerReplica && slices.Contains(volume.AccessModes, corev1.ReadWriteOncePod) {
		at.Key("accessModes").Report(finding.OneClone,
			"with ReadWriteOncePod, only one clone of the image can run at a time", "use ReadWriteOnce")
	}
	p.checkCloneGrant(at, volume)
	return true
}

func (p *Pool) resolveSource(at tree.At, source *Source) bool {
	if !exactlyOne(at, "http", "s3", "gcs", "registry", "pvc", "snapshot", "blank") {
		return false
	}
	for _, ref := range []*Reference{source.PVC, source.Snapshot} {
		if ref != nil {
			ref.Namespace = cmp.Or(ref.Namespace, p.Params.Namespace)
		}
	}
	if source.HTTP == nil {
		p.unused(at.Key("revision"), at.Key("registry"), "on a source other than http")
		source.Revision = ""
	}
	for _, kind := range []string{"http", "s3", "gcs", "registry"} {
		checkCredentials(at.Key(kind))
	}
	return source.Registry == nil || p.resolveRegistry(at.Key("registry"), source.Registry)
}

var secretHeader = regexp.MustCompile(`(?i)^([\w-]*(authorization|token|api-?key)|cookie):`)

func checkCredentials(source tree.At) {
	const plainText = " holds credentials, which would be in Git and in the cluster as plain text"
	if u, err := url.Parse(source.Node().Value("url")); err == nil && u.User != nil {
		source.Key("url").Report(finding.URLCredentials, "the URL"+plainText,
			"move them to a Secret and name it in secretRef")
	}
	for _, header := range source.Node().Get("extraHeaders").Members() {
		if secretHeader.MatchString(header.Text) {
			source.To(header).Report(finding.URLCredentials, "the header"+plainText,
				"move it to a Secret and name that in secretExtraHeaders")
		}
	}
}

var tagBeforeDigest = regexp.MustCompile(`:[\w.-]+(@sha\d+:[0-9a-f]+)$`)

func (p *Pool) resolveRegistry(at tree.At, registry *Registry) bool {
	if registry.Image != "" {
		registry.URL = new("docker://" + strings.TrimPrefix(registry.Image, "docker://"))
	}
	// CDI's own importer refuses a reference that has both a tag and a digest.
	if registry.URL != nil && ptr.Deref(registry.PullMethod, "") != cdiv1.RegistryPullNode {
		registry.URL = new(tagBeforeDigest.ReplaceAllString(*registry.URL, "$1"))
	}
	// Setting it here would give existing pools a new image.
	if architecture := p.Params.Architecture; architecture != "" && registry.Platform == nil {
		at.Key("platform").Report(finding.ImportPlatform,
			"of a multi-architecture image, the import takes what suits the node that runs it",
			"write platform: {architecture: "+architecture+"}")
	}
	return exactlyOne(at, "image", "url", "imageStream")
}

func (p *Pool) checkCloneGrant(at tree.At, volume *Volume) {
	from, to := volume.CloneNamespace(), p.Params.Namespace
	if from == "" || from == to {
		p.unused(at.Key("cloneGrant"), at.Key("source"), "unless the source is in another namespace")
		return
	}
	if volume.CloneGrant == nil {
		source := at.Key("source")
		if volume.SourceRef != nil {
			source = at.Key("sourceRef")
		}
		source.Report(finding.CloneGrant,
			fmt.Sprintf("cloning from namespace %s needs a grant there: create on datavolumes/source (cdi.kubevirt.io) for the ServiceAccounts %s/default and %[2]s/%s",
				from, to, contract.WatcherServiceAccount),
			"set cloneGrant: true beside it to render that Role and RoleBinding, or false if they exist")
	}
}
