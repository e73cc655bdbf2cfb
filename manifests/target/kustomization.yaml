# The identities of the watcher and of the exporters' drivers, for the VMs'
# namespace on the target cluster. Set `namespace` in a kustomization of your
# own. Give the ClusterRoleBinding a name for that namespace too, or a second copy
# would take it over.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: my-vms
resources:
  - watcher.yaml
  - nodes.yaml
  - drivers.yaml
