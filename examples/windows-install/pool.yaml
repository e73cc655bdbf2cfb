apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: windows-install
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  reclaimPolicy: Retain
  parameters:
    namespace: my-vms
    resources:
      cpu: 4
      memory: 8Gi
    firmware:
      bootloader:
        efi:
          secureBoot: true
    tpm: {}
    features:
      apic: {}
      hyperv:
        relaxed: {}
        vapic: {}
        spinlocks: {spinlocks: 8191}
    clock:
      utc: {}
      timer:
        hyperv: {}
        hpet: {present: false}
        pit: {tickPolicy: delay}
        rtc: {tickPolicy: catchup}
    terminationGracePeriodSeconds: 600
    storage:
      type: dataVolume
      size: 64Gi
      bootOrder: 1 # blank at first, so the installer boots only once
      source:
        blank: {}
    disks:
      - name: installer
        device: cdrom
        bootOrder: 2
        size: 8Gi
        importPerReplica: true # one replica has nothing to share
        source:
          http:
            url: https://files.example.com/windows-server-2022.iso
      - name: drivers
        device: cdrom
        containerDisk:
          image: quay.io/kubevirt/virtio-container-disk:v1.6.0
    sysprep:
      configMap:
        name: windows-answers
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: windows-install
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: windows-install
  maxReplicas: 1
  recycleStrategy: InPlaceReuse
  selector:
    matchLabels:
      board: windows-install
  template:
    metadata:
      labels:
        board: windows-install
