package health_test

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/jumpset/jumpset/health"
)

func ExampleAssess() {
	vm := &unstructured.Unstructured{}
	if err := vm.UnmarshalJSON([]byte(`{"apiVersion": "kubevirt.io/v1", "kind": "VirtualMachine",
		"metadata": {"labels": {"gitops.jumpstarter.dev/set": "fedora"}}, "status": {"printableStatus": "Stopped"}}`)); err != nil {
		panic(err)
	}
	result, err := health.Assess(context.Background(), vm)
	fmt.Println(result.Status, err)
	// Output: Healthy <nil>
}
