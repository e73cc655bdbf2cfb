apiVersion: v1
kind: ServiceAccount
metadata:
  name: jumpset-watcher
---
# Kubernetes fills this with a token that lasts until the Secret is deleted.
apiVersion: v1
kind: Secret
metadata:
  name: jumpset-watcher-token
  annotations: {kubernetes.io/service-account.name: jumpset-watcher}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jumpset-watcher
rules:
  # Each VM's lock, which says who has used it, and keeps a drain from a leased one.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch]
  # Prune holds. It cannot delete a VM.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [get, list, watch, patch]
  # Power.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachines/start, virtualmachines/stop]
    verbs: [update]
  # Taking back a start that waits for its disks.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines/status]
    verbs: [patch]
  # A guest that powers itself off leaves an instance, which only a delete clears.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [get, list, watch, delete]
  # Making and wiping disks; prune holds on images.
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes]
    verbs: [get, list, watch, create, patch, delete]
  # Wiping TPM and EFI state.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, delete]
  # Addresses, and prune holds.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, patch]
  # Seeing that what a VM names exists; the causes that a PVC gives only as Events.
  # You may take this rule out.
  - apiGroups: [""]
    resources: [configmaps, events]
    verbs: [list, watch]
  # The same, and prune holds for a pool that renders Secrets, as for a long cloud-init; each lease's public key.
  # You may take this rule out if no pool needs those.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, patch]
  # Seeing that a guest will be closed, and prune holds.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch, patch]
  # The console of a builder, and of a guest that does not boot.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Ending the pod of a VM whose disks are wiped. You may take this rule out, and each reset then takes about 6 s more.
  - apiGroups: [""]
    resources: [pods]
    verbs: [deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jumpset-watcher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jumpset-watcher}
subjects:
  - {kind: ServiceAccount, name: jumpset-watcher}
