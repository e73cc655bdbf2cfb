namespace: argocd
resources: [install.yaml]
components: [../manifests/argocd]
images: [{name: jumpset, newName: registry.example.com/jumpset, newTag: v1}]
