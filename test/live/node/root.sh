#!/usr/bin/env bash
# Makes the Debian tree that is both the lab's node and the base of its images, in the
# user's cache, and prints where. Needs root and mmdebstrap.
set -euo pipefail

packages=(
  # What KubeVirt's and CDI's programs call
  libvirt-daemon libvirt-daemon-driver-qemu libvirt-daemon-log libvirt-clients qemu-system-x86 qemu-utils
  seabios ipxe-qemu nbdkit libnbd0 xorriso nftables iproute2 procps libcap2-bin libsqlite3-0 ca-certificates
  # What Jumpstarter's and Argo CD's images have
  adb git redis-server
  # The node
  containerd runc containernetworking-plugins iptables conntrack ipset tini
  # The guest, and what makes its disk
  busybox-static dropbear-bin adbd dosfstools e2fsprogs fdisk mtools syslinux syslinux-common
)
root=${XDG_CACHE_HOME:-$HOME/.cache}/jumpset/debian-$(echo "${packages[*]}" | cksum | cut -d' ' -f1)

if [[ ! -e $root.complete ]]; then
  rm -rf "$root"
  mkdir -p "$root"
  # KubeVirt runs QEMU as user 107, and reaches into a launcher through /proc, where
  # an absolute link would lead out of it. The guest's kernel is unpacked, not installed.
  mmdebstrap --variant=apt --include="${packages[*]}" \
    --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' --dpkgopt=force-unsafe-io \
    --essential-hook='echo qemu:x:107:107::/home/qemu:/bin/sh >>"$1/etc/passwd"; echo qemu:x:107: >>"$1/etc/group"' \
    --customize-hook='chroot "$1" sh -ec "cd /tmp
      apt-get download \$(apt-cache depends linux-image-cloud-amd64 | grep -o linux-image-[0-9].*)
      dpkg-deb -x linux-image-*.deb /kernel"' \
    --customize-hook='ln -sfn ../run "$1/var/run"' \
    trixie "$root" >&2
  touch "$root.complete"
fi
echo "$root"
