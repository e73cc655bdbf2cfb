apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: fedora-medium
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms
    instancetype:
      name: u1.medium
    preference:
      name: fedora
    storage:
      type: dataVolume
      size: 30Gi
      accessModes: [] # the storage profile chooses
      sourceRef:
        kind: DataSource
        name: fedora
        namespace: openshift-virtualization-os-images
      cloneGrant: false
    sshAccess: Tunnel
    ssh:
      secretName: lab-ssh-keys
    readinessProbe:
      guestAgentPing: {}
    topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
    exporter:
      platformUID: true
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: fedora-medium
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: fedora-medium
  maxReplicas: 2
  selector:
    matchLabels:
      board: fedora-medium
  template:
    metadata:
      labels:
        board: fedora-medium
