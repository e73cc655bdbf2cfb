resources: [argocd.yaml]
components: [../manifests/openshift-gitops]
images: [{name: jumpset, newName: registry.example.com/jumpset, newTag: v1}]
