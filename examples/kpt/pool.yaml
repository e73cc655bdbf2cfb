# Edit this file, run `kpt fn render --allow-exec`, and commit generated/ with it.
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: fedora
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms # on the target cluster
    image: quay.io/containerdisks/fedora:42
    sshAccess: Tunnel
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: fedora
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: fedora
  maxReplicas: 3
  selector:
    matchLabels:
      os: fedora
  template:
    metadata:
      labels:
        os: fedora
