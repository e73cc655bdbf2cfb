package render_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

func accepting(list string) string {
	return "annotations: {gitops.jumpstarter.dev/accept: '" + list + "'}"
}

func TestAnAcceptedFindingIsLeftOut(t *testing.T) {
	doubtful := pool{params: containerDisk + ", hostname: same, resources: {memory: 8Mi}"}
	strict := render.Options{Strict: true}
	assert.ElementsMatch(t, []string{"shared-hostname", "small-memory"}, codes(try(doubtful, strict).Findings))

	doubtful.metadata = accepting("small-memory")
	assert.Equal(t, []string{"shared-hostname"}, codes(try(doubtful, strict).Findings))

	doubtful.metadata = accepting("small-memory, shared-hostname")
	result := try(doubtful, strict)
	assert.Empty(t, result.Findings)
	assert.NotContains(t, asYAML(t, result.Objects), "accept", "accepting changes no object")
}

func TestAClassAcceptsForAllItsSetsAndASetForItself(t *testing.T) {
	class, set, _ := strings.Cut(with("hostname: same").String(), "---")
	accept := func(document string) string {
		return strings.Replace(document, "namespace: lab", "namespace: lab, "+accepting("shared-hostname"), 1)
	}
	other := strings.Replace(set, `name: "pool"`, "name: other", 1)
	assert.Empty(t, try(join(accept(class), set, other), render.Options{}).Findings)
	assert.Empty(t, try(join(class, accept(set), accept(other)), render.Options{}).Findings)
	assert.Equal(t, []string{"shared-hostname"}, codes(try(join(class, accept(set), other), render.Options{}).Findings))
}

func TestAcceptingIsTheWayPastUpstreamsRules(t *testing.T) {
	input := pool{
		params: containerDisk + ", architecture: arm64, storage: {bus: sata}", metadata: accepting("vm-architecture"),
	}
	has(t, find(t, valid(t, input).Objects, vm), devices+"disks.0.disk.bus", "sata")
}

func TestWhatCannotBeAccepted(t *testing.T) {
	bad := func(list, says string) fault {
		input := pool{params: containerDisk, metadata: accepting(list)}
		return fault{input, metadataLine, `metadata.annotations["gitops.jumpstarter.dev/accept"]`, says}
	}
	checkFaults(t, finding.Error, []fault{
		bad("small-memry", `did you mean "small-memory"?`),
		bad("everything", "copy it from the brackets"),
		bad("patch-contract", "cannot be accepted"),
	})
}
