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
      size: 64Gi
      bootOrder: 1 # blank at first, so the installer boots only once
      source:
        blank: {}
      # One builder VM installs Windows. No replica clones its disk before it has powered off.
      prepare:
        timeout: 3h
        disks:
          - name: installer
            device: cdrom
            bootOrder: 2
            size: 8Gi
            source:
              http:
                url: https://files.example.com/windows-server-2022-noprompt.iso
          - name: drivers
            device: cdrom
            containerDisk:
              image: quay.io/kubevirt/virtio-container-disk:v1.6.0
        sysprep:
          configMap:
            name: windows-answers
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
