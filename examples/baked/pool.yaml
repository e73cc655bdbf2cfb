apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: docker
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms
    storage:
      type: dataVolume
      source:
        http:
          url: https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img
      # This runs once, in a builder VM, and not again for each lease.
      prepare:
        timeout: 20m
        cloudInit: |
          #cloud-config
          packages:
            - docker.io
    sshAccess: Tunnel
    ssh:
      user: tester
      keyPerLease: true
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: docker
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: docker
  minAvailableReplicas: 1
  maxReplicas: 2
  selector:
    matchLabels:
      pool: docker
  template:
    metadata:
      labels:
        pool: docker
