//go:build e2e

package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClusterServesThePoolKinds(t *testing.T) {
	served := Start(t).Kubectl(t, "", "api-resources", "-o", "name")
	for _, resource := range []string{
		"exporters.jumpstarter.dev", "leases.jumpstarter.dev", "virtualmachines.kubevirt.io",
		"virtualmachineinstances.kubevirt.io", "datavolumes.cdi.kubevirt.io",
	} {
		assert.Contains(t, served, resource+"\n")
	}
}
