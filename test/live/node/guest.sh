#!/usr/bin/env bash
# guest.sh makes the guest's disks in /out. It runs in the Debian tree, with this folder at /node.
# Each disk has its own name in /etc/image, and needs no loop device to be made.
set -euo pipefail
export TMPDIR=/tmp
cd /tmp

mkdir -p initramfs/{bin,dev,modules,root}
cp /usr/bin/busybox initramfs/bin
cp /node/guest/init initramfs
for module in virtio_blk failover net_failover virtio_net evdev button cdrom isofs; do
  busybox xzcat "$(find /kernel -name $module.ko.xz)" >initramfs/modules/$module.ko
  echo $module >>initramfs/modules/order
done
(cd initramfs && find . | busybox cpio -o -H newc) >initrd

mkfs.fat -C boot.fat $((16 * 1024))
# Under emulation on a busy host, a second CPU can lose its timer and stall the boot.
echo 'DEFAULT /vmlinuz initrd=/initrd console=ttyS0 quiet mitigations=off no_timer_check cryptomgr.notests nosmp' \
  >syslinux.cfg
mcopy -i boot.fat /kernel/boot/vmlinuz-* ::vmlinuz
mcopy -i boot.fat initrd syslinux.cfg ::
syslinux boot.fat

mkdir -p root/{bin,dev,proc,root,sys,tmp,etc/dropbear,etc/acpi/PWRF}
cp /usr/bin/busybox /usr/sbin/{dropbear,adbd} root/bin
chroot root /bin/busybox --install -s /bin
ldd /usr/sbin/{dropbear,adbd} | grep -o '/[^ ]*\.so[^ ]*' | sort -u | xargs cp -L --parents -t root
cp /node/guest/{inittab,boot,dhcp} root/etc
cp /node/guest/cloud-init root/bin
cp /node/guest/power-button root/etc/acpi/PWRF/00000080
echo root::0:0::/root:/bin/sh >root/etc/passwd
dropbearkey -t ed25519 -f root/etc/dropbear/dropbear_ed25519_host_key

for name in first second third; do
  echo $name >root/etc/image
  truncate -s 64M /out/$name.img
  printf '%s\n' 1M,16M,e,* 17M,,L | sfdisk --quiet /out/$name.img
  dd if=/usr/lib/syslinux/mbr/mbr.bin of=/out/$name.img conv=notrunc
  dd if=boot.fat of=/out/$name.img bs=1M seek=1 conv=notrunc
  mkfs.ext4 -q -F -d root -E offset=$((17 << 20)) /out/$name.img 47M
  qemu-img convert -O qcow2 /out/$name.img /out/$name.qcow2
done
