apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: fedora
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
spec:
  virtualTargetClassName: fedora
  maxReplicas: 1
  selector:
    matchLabels:
      os: fedora
  template:
    metadata:
      labels:
        os: fedora
