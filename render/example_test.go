package render_test

import (
	"fmt"
	"strings"

	"github.com/jumpset/jumpset/render"
)

const examplePool = `
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: fedora}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: kubevirt-credentials}
  parameters: {namespace: my-vms, image: "registry.example.com/fedora:42", sshAccess: NodePort}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: fedora}
spec: {virtualTargetClassName: fedora, maxReplicas: 2, selector: {}, template: {}}
`

func ExampleRender() {
	documents, findings := render.Parse("pool.yaml", []byte(examplePool))
	result := render.Render(documents, render.Options{Namespace: "lab", Cluster: render.Target, Earlier: findings})
	for _, object := range result.Objects {
		fmt.Println(object.Kind, object.Namespace, object.Name)
	}
	// Output:
	// VirtualMachine my-vms fedora-0
	// Service my-vms fedora-0-ssh
	// VirtualMachine my-vms fedora-1
	// Service my-vms fedora-1-ssh
}

// After any error there are no objects, since Argo CD would prune whatever a part lacked.
func ExampleRender_findings() {
	documents, findings := render.Parse("pool.yaml", []byte(strings.Replace(examplePool, "sshAccess", "sshAcess", 1)))
	result := render.Render(documents, render.Options{Namespace: "lab", Earlier: findings})
	finding := result.Findings[0]
	fmt.Println(len(result.Objects), "objects")
	fmt.Println(finding.File, finding.Line, finding.Code, finding.Remedy)
	// Output:
	// 0 objects
	// pool.yaml 8 unknown-field did you mean "sshAccess"?
}
