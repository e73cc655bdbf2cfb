package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
)

// Every replica of a pool reads its image.
func TestOnlyNewsOfAnImageBringsTasksBack(t *testing.T) {
	type status = cdiv1.DataVolumeStatus
	for name, c := range map[string]struct {
		before, after status
		news          bool
	}{
		"its first progress": {status{}, status{Progress: "1.00%"}, true},
		"more progress":      {status{Progress: "1.00%"}, status{Progress: "2.00%"}, false},
		"its first restart":  {status{}, status{RestartCount: 1}, true},
		"another restart":    {status{RestartCount: 1}, status{RestartCount: 2}, false},
	} {
		before, after := &cdiv1.DataVolume{Status: c.before}, &cdiv1.DataVolume{Status: c.after}
		trim(before)
		trim(after)
		assert.Equal(t, c.news, differ(before, after), name)
	}
}
