apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: rhel
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  caBundleConfigMapRef:
    name: lab-ca
  images:
    exporter:
      image: registry.lab.example.com/jumpstarter/jumpstarter:0.9.0
  parameters:
    namespace: my-vms
    storage:
      type: dataVolume
      storageClassName: lab-block
      volumeMode: Block
      accessModes: [ReadWriteMany]
      source:
        http:
          url: https://files.lab.example.com/images/rhel-9.6.qcow2
          certConfigMap: lab-ca
          secretExtraHeaders: [files-token]
    disks:
      - name: tools
        containerDisk:
          image: registry.lab.example.com/lab/tools-disk:12
          imagePullSecret: registry-pull
    cloudInitNoCloud:
      secretRef:
        name: rhel-user-data
    sshAccess: NodePort
    service:
      host: virt-gateway.lab.example.com # the nodes are behind NAT
    exporter:
      imagePullSecrets:
        - name: registry-pull
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: rhel
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: rhel
  maxReplicas: 2
  selector:
    matchLabels:
      board: rhel
  template:
    metadata:
      labels:
        board: rhel
