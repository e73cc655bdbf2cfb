apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: ubuntu
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms
    resources:
      cpu: 4
      memory: 8Gi
    storage:
      type: dataVolume
      size: 30Gi
      source:
        http:
          url: https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img
    sshAccess: LoadBalancer
    forwardPorts:
      web: 8080
    ssh:
      user: tester
      authorizedKeys:
        - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIReplaceThisWithYourOwnPublicKey
    cloudInit: |
      #cloud-config
      packages:
        - qemu-guest-agent
    patches:
      - target:
          kind: VirtualMachine
        patch: |
          - op: add
            path: /spec/template/spec/domain/devices/rng
            value: {}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: ubuntu
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: ubuntu
  minAvailableReplicas: 1
  maxReplicas: 2
  selector:
    matchLabels:
      board: ubuntu
  template:
    metadata:
      labels:
        board: ubuntu
