# Parameters on which jumpset and KubeVirt must agree, whether both admit or both refuse them.
p-rng: {params: {rng: {}, autoattachGraphicsDevice: false}}
p-model: {params: {cpu: {model: host-passthrough, features: [{name: vmx, policy: require}, {name: pcid}]}}}
p-model-instancetype: {params: {instancetype: {name: u1.medium}, cpu: {model: host-passthrough}}}
p-topology: {params: {cpu: {sockets: 2, cores: 2, threads: 2}}}
p-topology-preference: {params: {preference: {name: fedora}, cpu: {sockets: 2, threads: 2}}}
p-arm-model: {params: {architecture: arm64, cpu: {model: cortex-a72}}}
p-arm-threads: {params: {architecture: arm64, cpu: {threads: 2}}}
p-arm-sata: {params: {architecture: arm64, storage: {bus: sata}}}
p-arm-bios: {params: {architecture: arm64, firmware: {bootloader: {bios: {}}}}}
p-arm-tablet: {params: {architecture: arm64, inputs: [{name: t, type: tablet, bus: usb}]}}
p-requests: {params: {resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 2, memory: 2Gi}}}}
p-limit-only: {params: {resources: {limits: {memory: 2Gi}}}}
p-limit-below-guest: {params: {resources: {memory: 4Gi, limits: {memory: 2Gi}}}}
p-request-over-guest: {params: {resources: {memory: 1Gi, requests: {memory: 2Gi}}}}
p-request-over-limit: {params: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}}
p-ephemeral: {params: {resources: {requests: {ephemeral-storage: 1Gi}}}}
p-multiqueue: {params: {blockMultiQueue: true, networkInterfaceMultiqueue: true}}
p-multiqueue-e1000: {params: {networkInterfaceMultiqueue: true, networks: [{name: p, pod: {}, model: e1000}]}}
p-multiqueue-none: {params: {networkInterfaceMultiqueue: true, autoattachPodInterface: false}}
p-empty-disk: {params: {disks: [{name: d, emptyDisk: {capacity: 1Gi}}]}}
p-empty-cdrom: {params: {disks: [{name: d, device: cdrom, emptyDisk: {capacity: 1Gi}}]}}
p-config-drive: {params: {cloudInit: '{"ignition": {"version": "3.4.0"}}', cloudInitConfigDrive: {}}}
p-config-drive-keys: {params: {ssh: {secretName: keys}, cloudInitConfigDrive: {networkData: "{}"}}}
p-tablet: {params: {inputs: [{name: t, type: tablet}, {name: u, type: tablet, bus: virtio}]}}
p-q35: {params: {machine: {type: pc-q35-rhel9.4.0}}}
p-i440fx: {params: {machine: {type: pc-i440fx-2.12}}}
p-virt-on-amd64: {params: {architecture: amd64, machine: {type: virt}}}
p-tlbflush: {params: {features: {hyperv: {tlbflush: {direct: {}, extended: {enabled: false}}}}}}
p-relative-path: {params: {disks: [{name: d, containerDisk: {image: a, path: a.img}}]}}
p-checksum:
  params:
    image: null
    storage: {type: dataVolume, source: {http: {url: "http://127.0.0.1:1/a", checksum: "md5:d41d8cd98f00b204e9800998ecf8427e"}}}
p-checksum-per-replica:
  params:
    image: null
    storage:
      type: dataVolume
      importPerReplica: true
      source: {http: {url: "http://127.0.0.1:1/a", checksum: "md5:d41d8cd98f00b204e9800998ecf8427e"}}
p-platform-per-replica:
  params:
    image: null
    storage: {type: dataVolume, importPerReplica: true, source: {registry: {image: a, platform: {architecture: arm64}}}}
p-size-from-source: {params: {image: null, storage: {type: dataVolume, sizeFromSource: true, source: {pvc: {name: a}}}}}
