package observe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func TestADiskThatIsBeingDeletedHasStillBeenFilled(t *testing.T) {
	volume := &cdiv1.DataVolume{Status: cdiv1.DataVolumeStatus{Phase: cdiv1.Succeeded}}
	volume.DeletionTimestamp = new(metav1.Now())
	var disk lifecycle.Disk
	describeProgress(&disk, volume)
	assert.Equal(t, lifecycle.Disk{Filled: true, Ready: true}, disk)
}
