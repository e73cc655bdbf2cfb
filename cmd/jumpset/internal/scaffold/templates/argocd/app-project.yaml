apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: [[ yaml .Name ]]
  namespace: [[ yaml .ArgoNamespace ]]
spec:
  sourceRepos:
    - [[ yaml .Repo ]]
  # Every cluster and namespace that the pool renders into. Cluster-scoped kinds,
  # such as a Namespace, also need an entry in clusterResourceWhitelist.
  destinations:
    - name: in-cluster
      namespace: [[ yaml .Namespace ]]
    - name: [[ yaml .TargetCluster ]]
      namespace: [[ yaml .TargetNamespace ]]
[[- range .MoreManagement ]]
    - name: in-cluster
      namespace: [[ yaml . ]]
[[- end ]]
[[- range .MoreTarget ]]
    - name: [[ yaml $.TargetCluster ]]
      namespace: [[ yaml . ]]
[[- end ]]
[[- with .ClusterKinds ]]
  clusterResourceWhitelist:
[[- range . ]]
    - group: [[ yaml .Group ]]
      kind: [[ yaml .Kind ]]
[[- end ]]
[[- end ]]
