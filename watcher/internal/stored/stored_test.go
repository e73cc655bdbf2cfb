package stored

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

func TestARecordOfTheFirstReleaseKeepsItsMeaning(t *testing.T) {
	vm := &metav1.ObjectMeta{UID: "vm", Annotations: map[string]string{
		"gitops.jumpstarter.dev/record": `{"generation":3,"used":true,"lease":"b","settled":{"began":7,"leases":"a"},"asked":true,"epoch":2}`,
	}}
	assert.Equal(t, lifecycle.Record{
		Exists: true, Used: true, Lease: "b", Counted: lifecycle.EndedLeases{Before: 7, UIDs: "a"},
		ResetAccepted: true, Epoch: 2,
	}, RecordOf(vm))
}

func TestARecordIsItsOwnVMsAlone(t *testing.T) {
	vm := &metav1.ObjectMeta{UID: "original"}
	SetRecord(vm, lifecycle.Record{Exists: true})
	assert.True(t, RecordOf(vm).Exists)
	vm.UID = "restored"
	assert.False(t, RecordOf(vm).Exists)
	vm.Annotations[record] = "{"
	assert.False(t, RecordOf(vm).Exists)
}
