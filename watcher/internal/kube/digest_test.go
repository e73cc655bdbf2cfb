package kube

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
)

func TestADigestWorksOutOnlyWhatWasTouched(t *testing.T) {
	var d Digest[int]
	var asked []string
	world := map[string]int{"a": 1, "c": 3, "d": 4}
	values := func() []int {
		asked = nil
		return d.Values(func() []string { return slices.Sorted(maps.Keys(world)) }, func(name string) (int, bool) {
			asked = append(asked, name)
			value, has := world[name]
			return value, has
		})
	}
	assert.Equal(t, []int{1, 3, 4}, values())

	world = map[string]int{"a": 10, "b": 20, "d": 40}
	for _, name := range []string{"a", "b", "c", "never"} {
		d.Touch(name)
	}
	assert.Equal(t, []int{10, 20, 4}, values())
	assert.Equal(t, []string{"a", "b", "c", "never"}, asked)

	d.Forget()
	assert.Equal(t, []int{10, 20, 40}, values())
	values()
	assert.Empty(t, asked)
}

func TestOnlyTheFirstProgressOfADiskIsAChange(t *testing.T) {
	at := func(progress cdiv1.DataVolumeProgress) *cdiv1.DataVolume {
		return &cdiv1.DataVolume{Status: cdiv1.DataVolumeStatus{Progress: progress}}
	}
	assert.True(t, differ(at("N/A"), at("1.5%")))
	assert.False(t, differ(at("1.5%"), at("80.0%")))
}
