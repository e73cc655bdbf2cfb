//go:build live

package live_test

import (
	"encoding/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/test/cluster"
)

// readData prints the start of the guest's second disk.
const readData = `head -c 16 /dev/vdb | tr -d "\0"`

// flashable returns the pair that gives a pool a second disk, and a way to upload.
func (l *lab) flashable() []string {
	ca, err := json.Marshal(l.run(
		`kubectl -n cdi get configmap cdi-uploadproxy-signer-bundle -o jsonpath='{.data.ca-bundle\.crt}'`))
	require.NoError(l.t, err)
	return []string{storageKey, storageKey + `      storageClassName: other
      disks: {root: {}, data: {size: 64Mi}}
      uploadProxyURL: https://cdi-uploadproxy.cdi.svc
      uploadProxyCA: ` + string(ca) + "\n"}
}

func flashesBoot(l *lab) {
	p := l.newGuestPool("flash", l.flashable()...)
	alice := l.shell("alice", ofSet("flash"))
	alice.enter("true")
	claim := func() *corev1.PersistentVolumeClaim {
		return cluster.Get[corev1.PersistentVolumeClaim](l.target, "flash-0-root")
	}
	before := claim()

	alice.enter("j storage flash " + disks + "/second.img && j power on")
	alice.assertDisk("second")
	assert.Equal(l.t, before.Spec.Resources, claim().Spec.Resources)
	assert.Equal(l.t, "other", *claim().Spec.StorageClassName)

	alice.leaveFile("alice")
	l.failedFlashesChangeNothing(alice)
	alice.assertDisk("second", "alice")

	alice.enter("j storage flash " + disks + "/third.qcow2 && j power on")
	alice.assertDisk("third")

	l.run("echo my-data > data.img; truncate -s 1M data.img")
	alice.enter("j storage flash https://images.example.com/second.qcow2")
	alice.enter("j storage flash --target data:" + scratch + "/data.img")
	p.merge("cpu: 1", "cpu: 2")
	p.syncByHand()
	alice.enter("j power on")
	alice.assertDisk("second")
	assert.Equal(l.t, "my-data", alice.ssh(readData))
	alice.leave()

	bob := l.shell("bob", ofSet("flash"))
	bob.enter("j power on")
	bob.assertDisk("first")
	assert.Empty(l.t, bob.ssh(readData))
	bob.leave()
	assert.NotContains(l.t, l.statesOf("flash-0"), "Failed")
}

func (l *lab) failedFlashesChangeNothing(s *session) {
	boot := s.boot()
	assert.Contains(l.t, s.enter("! j storage flash https://images.example.com/typo.img"), "404")
	// A qcow2 file's header gives the disk's size, here as 1 TiB.
	l.run("cp " + disks + `/third.qcow2 large.qcow2
		printf '\0\0\1\0\0\0\0\0' | dd of=large.qcow2 bs=1 seek=24 conv=notrunc`)
	assert.Contains(l.t, s.enter("! j storage flash "+scratch+"/large.qcow2"), "the disk is as it was")
	assert.Contains(l.t, s.enter("! j storage flash --target typo:"+disks+"/third.img"), "no disk typo")
	assert.Equal(l.t, boot, s.boot())
	eventually(l.t, "the spare volume to go", func(c *assert.CollectT) {
		assert.Nil(c, cluster.Get[cdiv1.DataVolume](l.target, "flash-0-root.flash"))
	})
}
