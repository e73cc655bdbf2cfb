# The watcher, for the management namespace. Set `namespace` and `images` in a
# kustomization of your own: see docs/tasks/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: jumpstarter-lab
labels:
  - pairs: {app.kubernetes.io/name: jumpset-watcher}
    includeSelectors: true
resources:
  - rbac.yaml
  - deployment.yaml
