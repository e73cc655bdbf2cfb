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
  # Power.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [patch]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [get]
  # Console.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/console]
    verbs: [get]
  # Flashing.
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jumpset-drivers
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jumpset-drivers}
subjects:
  - {kind: ServiceAccount, name: jumpset-drivers}
