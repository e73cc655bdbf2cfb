# Lets `images:` reach the images of pools under `kustomize build`. Where jumpset
# builds a kustomization itself, it adds this.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - fields.yaml
patches:
  # kustomize can change only what is written, so this writes the default down.
  - target:
      kind: VirtualTargetClass
      annotationSelector: "!gitops.jumpstarter.dev/default-exporter-image"
    patch: |
      apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
      kind: VirtualTargetClass
      metadata:
        name: any
        annotations:
          gitops.jumpstarter.dev/default-exporter-image: quay.io/jumpstarter-dev/jumpstarter:0.9.0
