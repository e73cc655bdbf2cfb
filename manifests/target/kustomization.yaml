# The identities of the watcher and of the exporters' drivers, for the VMs'
# namespace on the target cluster. Set `namespace` in a kustomization of your
# own: see docs/watcher.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: my-vms
resources:
  - watcher.yaml
  - nodes.yaml
  - drivers.yaml
