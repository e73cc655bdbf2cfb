# Only for NodePort Services without service.host. You may leave it out otherwise.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jumpset-watcher-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: jumpset-watcher-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: jumpset-watcher-nodes}
subjects:
  - {kind: ServiceAccount, name: jumpset-watcher}
