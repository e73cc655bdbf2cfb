apiVersion: v1
kind: ServiceAccount
metadata:
  name: jumpset-drivers
---
# Kubernetes fills this with a token that lasts until the Secret is deleted.
apiVersion: v1
kind: Secret
metadata:
  name: jumpset-drivers-token
  annotations: {kubernetes.io/service-account.name: jumpset-drivers}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jumpset-drivers
rules:
  # Power. It cannot change a VM's spec.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachines/start, virtualmachines/stop]
    verbs: [update]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [get]
  # Taking back a start that waits for its disks.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines/status]
    verbs: [patch]
  # A guest that powers itself off leaves an instance, which only a delete clears.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [get, delete]
  # The console, and tunnels.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/console, virtualmachineinstances/portforward]
    verbs: [get]
  # Flashing.
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes]
    verbs: [get, create, delete]
  - apiGroups: [upload.cdi.kubevirt.io]
    resources: [uploadtokenrequests]
    verbs: [create]
  # Waiting for the VM's lock to open, and taking it for each lease.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, watch, update]
  # Seeing that a disk has gone, and the size of one that takes its source's.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  # Evidence: VNC, screenshots and the serial port's log.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/vnc, virtualmachineinstances/vnc/screenshot]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jumpset-drivers
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jumpset-drivers}
subjects:
  - {kind: ServiceAccount, name: jumpset-drivers}
