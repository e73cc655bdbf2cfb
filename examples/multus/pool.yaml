apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: bench
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms
    image: quay.io/containerdisks/fedora:42
    hostname: bench{index}
    sshAccess: Tunnel
    ssh:
      secretName: lab-ssh-keys
    networks:
      - name: bench
        multus:
          networkName: bench-vlan
        macAddresses: ["02:1a:b0:00:00:10", "02:1a:b0:00:00:11"]
        ipAddresses: [192.0.2.10/24, 192.0.2.11/24]
        nameservers: [192.0.2.1]
      - name: fast
        multus:
          networkName: default/sriov-fast
        sriov: {}
        ipAddresses: [198.51.100.10/24, 198.51.100.11/24]
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: bench
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: bench
  maxReplicas: 2
  selector:
    matchLabels:
      board: bench
  template:
    metadata:
      labels:
        board: bench
