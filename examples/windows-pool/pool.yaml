apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: windows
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
    storage:
      type: dataVolume
      size: 64Gi # no less than the source
      source:
        pvc:
          name: windows-install-0-root
    sysprep:
      secret:
        name: windows-first-boot
    forwardPorts:
      rdp: 3389
      winrm: 5986
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: windows
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: windows
  minAvailableReplicas: 1
  maxReplicas: 2
  selector:
    matchLabels:
      board: windows
  template:
    metadata:
      labels:
        board: windows
