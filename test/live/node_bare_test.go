//go:build live

package live_test

import (
	"bufio"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/test/cluster"
)

// This file does a pool's work without jumpset, as fast as KubeVirt, CDI and Jumpstarter allow.

// bareVM is a copy of a replica's VM, of which jumpset knows nothing.
type bareVM struct {
	stopwatch
	name string
	// disk is nil for a container disk.
	disk *cdiv1.DataVolume
}

func (s stopwatch) copyVM(replica string) bareVM {
	b := bareVM{stopwatch: s, name: "bare-" + replica}
	named := metav1.ObjectMeta{Namespace: s.target.Namespace, Name: b.name}
	vm := &kubevirtv1.VirtualMachine{
		ObjectMeta: named, Spec: cluster.Get[kubevirtv1.VirtualMachine](s.target, replica).Spec,
	}
	vm.Spec.Template.ObjectMeta, vm.Spec.Template.Spec.ReadinessProbe = metav1.ObjectMeta{}, nil
	for _, volume := range vm.Spec.Template.Spec.Volumes {
		if volume.DataVolume != nil {
			volume.DataVolume.Name = b.name
			b.disk = &cdiv1.DataVolume{ObjectMeta: named, Spec: vm.Spec.DataVolumeTemplates[0].Spec}
		}
	}
	vm.Spec.DataVolumeTemplates = nil
	create(s.target, vm)
	s.t.Cleanup(func() { s.target.Run("delete", "--ignore-not-found", "vm/"+b.name, "datavolume/"+b.name) })
	return b
}

func (b bareVM) ask(action, options string) {
	path := fmt.Sprintf("/apis/subresources.kubevirt.io/v1/namespaces/%s/virtualmachines/%s/%s",
		b.target.Namespace, b.name, action)
	require.NoError(b.t, kubernetes.NewForConfigOrDie(b.target.Config).RESTClient().Put().AbsPath(path).
		SetHeader("Content-Type", "application/json").Body([]byte(options)).Do(b.t.Context()).Error())
}

func (b bareVM) wipe(lap func(string)) {
	b.ask("stop", `{"gracePeriod": 0}`)
	b.when("the stop", func() bool { return b.instance(b.name).UID == "" })
	lap("the stop")
	require.NoError(b.t, b.target.Delete(b.t.Context(), b.disk))
	b.when("the disk's deletion", func() bool {
		return b.volume(b.name).UID == "" && cached[corev1.PersistentVolumeClaim](b.remote, b.target, b.name).UID == ""
	})
	lap("the disk's deletion")
}

// bringUp logs in at the guest's own address, which it returns.
func (b bareVM) bringUp(lap func(string)) (address string) {
	if b.disk != nil {
		create(b.target, b.disk.DeepCopy())
		b.when("the clone", func() bool { return b.volume(b.name).Status.Phase == cdiv1.Succeeded })
		lap("the clone")
	}
	b.ask("start", "{}")
	b.when("the guest's SSH server", func() bool {
		for _, network := range b.instance(b.name).Status.Interfaces {
			address = network.IP
		}
		time.Sleep(50 * time.Millisecond)
		return address != "" && greets(net.JoinHostPort(address, "22"), 200*time.Millisecond)
	})
	lap("the boot")
	b.run(plainSSH + " root@" + address + " true")
	lap("the login")
	return address
}

// greets says whether an SSH server has taken a connection in time, and answered it.
func greets(address string, within time.Duration) bool {
	connection, err := net.DialTimeout("tcp", address, within)
	if err != nil {
		return false
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(patience))
	_, err = bufio.NewReader(connection).ReadString('\n')
	return err == nil
}

// startStaticExporter runs one of Jumpstarter's own, with only an SSH driver. Its pool label is its name.
func (l *lab) startStaticExporter(name, guest string) {
	l.run(fmt.Sprintf(`echo '{apiVersion: jumpstarter.dev/v1alpha1, kind: Exporter,
		metadata: {name: %s, labels: {pool: %[1]s}}}' | kubectl create -f -`, name))
	l.t.Cleanup(func() { l.management.Run("delete", "exporter", name) })
	var token *corev1.Secret
	eventually(l.t, name+"'s token", func(c *assert.CollectT) {
		token = cluster.Get[corev1.Secret](l.management, name+"-exporter")
		assert.NotNil(c, token)
	})
	config := l.write(name+".yaml", fmt.Appendf(nil, staticExporter, l.management.Namespace, name, controllerAddress,
		token.Data["token"], base64.StdEncoding.EncodeToString([]byte(l.read("tls/ca.crt"))), plainSSH, guest))
	startDaemon(l.t, name, nil, "unshare", "--pid", "--kill-child", program("jmp"), "run", "--exporter-config", config)
}

//go:embed testdata/static-exporter.yaml
var staticExporter string
