apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: cuttlefish
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms
    resources:
      cpu: 8
      memory: 16Gi
    storage:
      type: dataVolume
      size: 60Gi
      source:
        registry:
          image: registry.example.com/lab/cuttlefish-host:2026.12
    disks:
      - name: builds
        size: 100Gi
        serial: builds # /dev/disk/by-id/virtio-builds
        source:
          blank: {}
    sshAccess: LoadBalancer
    forwardPorts:
      adb: 6520
      netsim: {port: 7681, driver: TcpNetwork}
    service:
      shared: true
      allowFrom: [192.0.2.0/24]
    ssh:
      secretName: lab-ssh-keys
    readinessProbe:
      tcpSocket:
        port: 22
    nodeSelector:
      example.com/nested-virtualization: "true"
    patches:
      - target:
          kind: VirtualMachine
        patch: |
          spec:
            template:
              spec:
                domain:
                  cpu:
                    model: host-passthrough
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: cuttlefish
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: cuttlefish
  maxReplicas: 2
  scaleDownCooldown: 30m
  selector:
    matchLabels:
      board: cuttlefish
  template:
    metadata:
      labels:
        board: cuttlefish
        os: android
