# The fields in which sets and classes name images.
images:
  - {group: virtualtarget.jumpstarter.dev, path: metadata/annotations/gitops.jumpstarter.dev\/default-exporter-image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/images/exporter/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/storage/source/registry/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/storage/disks/root/source/registry/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/disks/source/registry/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/disks/containerDisk/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/overrides/parameters/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/overrides/parameters/storage/source/registry/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/overrides/parameters/storage/disks/root/source/registry/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/overrides/parameters/disks/source/registry/image}
  - {group: virtualtarget.jumpstarter.dev, path: spec/parameters/overrides/parameters/disks/containerDisk/image}
