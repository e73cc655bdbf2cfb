# Adds jumpset's plugin and health checks to Argo CD's own install manifests.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: sidecar.yaml
    target: {kind: Deployment, name: argocd-repo-server}
  - path: health.yaml
    target: {kind: ConfigMap, name: argocd-cm}
