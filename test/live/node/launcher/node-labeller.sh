#!/bin/sh
# Describes emulation to virt-handler. KubeVirt's own script would make the KVM device and open it to all.
set -e
libvirtd --daemon
cd /var/lib/kubevirt-node-labeller
emulated="--virttype qemu --arch x86_64 --machine q35"
virsh capabilities >capabilities.xml
virsh domcapabilities $emulated >virsh_domcapabilities.xml
virsh hypervisor-cpu-baseline $emulated --features virsh_domcapabilities.xml >supported_features.xml
