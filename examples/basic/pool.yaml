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
    namespace: my-vms
    image: quay.io/containerdisks/fedora:42
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: fedora
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: fedora
  maxReplicas: 2
  selector:
    matchLabels:
      board: fedora
  template:
    metadata:
      labels:
        board: fedora
