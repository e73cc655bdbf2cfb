apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jumpset-status
rules:
  # On the management cluster. It has no Secrets.
  - apiGroups: [jumpstarter.dev]
    resources: [exporters, leases]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps, pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  # On the target, for --target-context.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines, virtualmachineinstances]
    verbs: [list, watch]
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events, nodes, persistentvolumeclaims, services]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
  # The console of a guest that does not boot.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
