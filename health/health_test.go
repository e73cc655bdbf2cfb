package health

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

var (
	vm       = schema.GroupVersionKind{Group: "kubevirt.io", Version: "v1", Kind: "VirtualMachine"}
	vmi      = schema.GroupVersionKind{Group: "kubevirt.io", Version: "v1", Kind: "VirtualMachineInstance"}
	disk     = schema.GroupVersionKind{Group: "cdi.kubevirt.io", Version: "v1beta1", Kind: "DataVolume"}
	exporter = jumpstarter.GroupVersion.WithKind("Exporter")
)

// row is a status, in YAML, and the health it must give.
type row struct {
	status  string
	want    Status
	message string
}

func foreign(t *testing.T, kind schema.GroupVersionKind, status string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte("status: {"+status+"}"), &object.Object))
	object.SetGroupVersionKind(kind)
	return object
}

func pooled(t *testing.T, kind schema.GroupVersionKind, status string) *unstructured.Unstructured {
	t.Helper()
	object := foreign(t, kind, status)
	object.SetLabels(map[string]string{contract.LabelSet: "pool"})
	return object
}

func assess(t *testing.T, object *unstructured.Unstructured) Result {
	t.Helper()
	result, err := Assess(t.Context(), object)
	require.NoError(t, err)
	return result
}

func checkPooled(t *testing.T, kind schema.GroupVersionKind, rows []row) {
	t.Helper()
	for _, r := range rows {
		assert.Equal(t, Result{r.want, r.message}, assess(t, pooled(t, kind, r.status)), r.status)
	}
}

func TestKindsWithoutACheckHaveNoHealth(t *testing.T) {
	assert.Zero(t, assess(t, pooled(t, schema.GroupVersionKind{Version: "v1", Kind: "Service"}, "")))
	assert.Zero(t,
		assess(t, pooled(t, schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "VirtualMachine"}, "")))
}

func TestConfigUsesArgoCDsKeys(t *testing.T) {
	config := Config()
	assert.Len(t, config, 4)
	for key, kind := range map[string]schema.GroupVersionKind{
		"resource.customizations.health.kubevirt.io_VirtualMachine":         vm,
		"resource.customizations.health.kubevirt.io_VirtualMachineInstance": vmi,
		"resource.customizations.health.cdi.kubevirt.io_DataVolume":         disk,
		"resource.customizations.health.jumpstarter.dev_Exporter":           exporter,
	} {
		require.Contains(t, config, key)
		assert.Equal(t, scripts[kind.GroupKind()], config[key])
	}
}
