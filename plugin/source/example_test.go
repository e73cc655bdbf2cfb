package source_test

import (
	"fmt"

	"github.com/jumpset/jumpset/plugin/source"
	"github.com/jumpset/jumpset/render"
)

// A path is a file, a folder or a kustomization.
func ExampleLoad() {
	documents, findings, err := source.Load([]string{"../../examples/kustomize/overlays/prod"}, source.Options{})
	if err != nil {
		panic(err)
	}
	for _, pool := range render.Render(documents, render.Options{Earlier: findings}).Pools {
		fmt.Println(pool.Namespace, pool.Name)
	}
	// Output: lab-prod prod-fedora
}
