# Adds jumpset's plugin and health checks to an ArgoCD resource of OpenShift
# GitOps or the Argo CD operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - sidecar.yaml
patches:
  - path: health.yaml
    target: {group: argoproj.io, kind: ArgoCD}
  # The operator runs the ApplicationSet controller only for a resource that has this key.
  - patch: "{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: any}, spec: {applicationSet: {enabled: true}}}"
    target: {group: argoproj.io, kind: ArgoCD}
# A patch would replace a custom resource's lists, and so drop the sidecars and
# volumes that it already has. These add to them.
replacements:
  - source: {kind: Sidecar, name: jumpset, fieldPath: spec.initContainer}
    targets:
      - select: {group: argoproj.io, kind: ArgoCD}
        fieldPaths: ["spec.repo.initContainers.[name=jumpset-install]"]
        options: {create: true}
  - source: {kind: Sidecar, name: jumpset, fieldPath: spec.container}
    targets:
      - select: {group: argoproj.io, kind: ArgoCD}
        fieldPaths: ["spec.repo.sidecarContainers.[name=jumpset-plugin]"]
        options: {create: true}
  - source: {kind: Sidecar, name: jumpset, fieldPath: spec.filesVolume}
    targets:
      - select: {group: argoproj.io, kind: ArgoCD}
        fieldPaths: ["spec.repo.volumes.[name=jumpset-files]"]
        options: {create: true}
  - source: {kind: Sidecar, name: jumpset, fieldPath: spec.tmpVolume}
    targets:
      - select: {group: argoproj.io, kind: ArgoCD}
        fieldPaths: ["spec.repo.volumes.[name=jumpset-tmp]"]
        options: {create: true}
