# One awake replica with an imported root disk and SSH.
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: NAME
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: kubevirt-credentials}
  parameters:
    namespace: my-vms
    sshAccess: NodePort
    storage:
      type: dataVolume
      source: {http: {url: "https://images.example.com/first.img"}}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: NAME
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: NAME
  minReplicas: 1
  maxReplicas: 1
  selector:
    matchLabels: {pool: NAME}
  template:
    metadata:
      labels: {pool: NAME}
