apiVersion: v1
kind: ServiceAccount
metadata:
  name: jumpset-watcher
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jumpset-watcher
rules:
  # Each replica's state, and prune holds.
  - apiGroups: [jumpstarter.dev]
    resources: [exporters]
    verbs: [get, list, watch, patch]
  # Forgetting the registration of an exporter that has gone.
  - apiGroups: [jumpstarter.dev]
    resources: [exporters/status]
    verbs: [patch]
  # It can neither end a lease nor change one.
  - apiGroups: [jumpstarter.dev]
    resources: [leases]
    verbs: [get, list, watch]
  # Replicas and the CA; prune holds; its own list of targets.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch]
  # Tokens and kubeconfigs; exporter configs. OpenShift asks for delete before
  # it lets a Secret pass to a re-created Exporter.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch, create, patch, delete]
  # Waking, standby and prune holds.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, patch]
  # Admitting and replacing exporters.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [jumpset-watcher]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jumpset-watcher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jumpset-watcher}
subjects:
  - {kind: ServiceAccount, name: jumpset-watcher}
