# What kind of VM the pool has.
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: fedora
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  # A Secret in this namespace that holds a kubeconfig for the target cluster.
  credentialsSecretRef:
    name: kubevirt-credentials
  scheduling:
    # For each exporter pod. Without requests, a busy node starves it.
    resources:
      requests: {cpu: 100m, memory: 128Mi}
  parameters:
    # Where the VMs run, on the target cluster.
    namespace: my-vms
    image: quay.io/containerdisks/fedora:42
    resources:
      cpu: 2
      memory: 4Gi
    # Only the lease holder reaches the guest.
    sshAccess: Tunnel
    # `j ssh` logs in with a key that is new for each lease.
    ssh:
      user: tester
      keyPerLease: true
---
# How many there are, and the labels that they are leased by.
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: fedora
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: fedora
  minAvailableReplicas: 1
  maxReplicas: 2
  selector:
    matchLabels:
      pool: fedora
  template:
    metadata:
      labels:
        pool: fedora
