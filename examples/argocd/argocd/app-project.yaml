apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: fedora
  namespace: argocd
spec:
  sourceRepos:
    - https://git.example.com/lab.git
  # Every cluster and namespace that the pool renders into. Cluster-scoped kinds,
  # such as a Namespace, also need an entry in clusterResourceWhitelist.
  destinations:
    - name: in-cluster
      namespace: jumpstarter-lab
    - name: kubevirt
      namespace: my-vms
