# What users may have in Git. Add to it; never change what is here.
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: defaults, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  parameters:
    namespace: vms
    image: quay.io/containerdisks/fedora:42
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: defaults, namespace: lab}
spec:
  virtualTargetClassName: defaults
  maxReplicas: 1
  selector: {matchLabels: {pool: defaults}}
  template:
    metadata: {labels: {pool: defaults}}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: imported, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  caBundleConfigMapRef: {name: ca}
  scheduling:
    nodeSelector: {role: lab}
    resources: {requests: {cpu: "0.1", memory: 128Mi}}
  parameters:
    namespace: vms
    resources: {cpu: 4, memory: 8192Mi, storage: 40Gi}
    storage:
      type: dataVolume
      source: {http: {url: "https://example.com/os.img"}}
    sshAccess: LoadBalancer
    forwardPorts: {adb: 6520, web: 8080}
    cloudInit: |
      #cloud-config
      ssh_pwauth: false
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: imported, namespace: lab}
spec:
  virtualTargetClassName: imported
  maxReplicas: 1
  minReplicas: 1
  selector: {matchLabels: {pool: imported}}
  template:
    metadata: {labels: {pool: imported}}
    spec:
      drivers: [{name: serial, ref: console}]
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: 2026.12-a-set-whose, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  reclaimPolicy: Retain
  bindingMode: WaitForFirstConsumer
  parameters:
    namespace: vms
    storage:
      type: dataVolume
      storageClassName: fast
      volumeMode: Block
      accessModes: [ReadWriteMany]
      source: {registry: {image: quay.io/containerdisks/fedora:42, pullMethod: node}}
    forwardPorts: {a-long-port-one: 1234}
    cloudInit: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: 2026.12-a-set-whose-name-is-too-long-to-be-part-of-a-service-name, namespace: lab}
spec:
  virtualTargetClassName: 2026.12-a-set-whose
  maxReplicas: 1
  recycleStrategy: InPlaceReuse
  selector: {matchLabels: {pool: 2026.12-a-set-whose}}
  template:
    metadata: {labels: {pool: 2026.12-a-set-whose}}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: machine, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  parameters:
    namespace: vms
    instancetype: {name: u1.large}
    preference: {name: fedora}
    firmware: {bootloader: {efi: {persistent: true}}}
    tpm: {}
    storage:
      type: dataVolume
      source: {pvc: {name: golden, namespace: images}}
      cloneGrant: true
    disks:
      - {name: data, size: 1000M, source: {blank: {}}}
      - {name: snap, source: {snapshot: {name: snap}}}
      - {name: base, sourceRef: {name: fedora}}
      - {name: iso, device: cdrom, size: 5Gi, importPerReplica: true, source: {s3: {url: "https://s3.example.com/b/a.iso"}}}
      - {name: own, hotpluggable: true, persistentVolumeClaim: {claimName: "own-{index}"}}
    networks:
      - {name: bench, multus: {networkName: vlan}, ipAddresses: [192.0.2.10/24], gateway: 192.0.2.1}
    ssh: {user: tester, authorizedKeys: [ssh-ed25519 AAAA]}
    hostname: dut{index}
    sysprep: {secret: {name: answers}}
    forwardPorts: {ssh: 22, web: 80}
    service: {type: ClusterIP, shared: true}
    exporter: {platformUID: true}
    patches:
      - target: {kind: VirtualMachine}
        patch: "spec: {template: {spec: {domain: {devices: {rng: {}}}}}}"
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: machine, namespace: lab}
spec:
  virtualTargetClassName: machine
  maxReplicas: 1
  selector: {matchLabels: {pool: machine}}
  template:
    metadata: {labels: {pool: machine}}
