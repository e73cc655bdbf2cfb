apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: local
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms
    image: quay.io/containerdisks/fedora:42
    forwardPorts:
      ssh: 22
      web: 8080
    service:
      type: ClusterIP
      shared: true
    ssh:
      secretName: lab-ssh-keys
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: local
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: local
  maxReplicas: 2
  selector:
    matchLabels:
      board: local
  template:
    metadata:
      labels:
        board: local
