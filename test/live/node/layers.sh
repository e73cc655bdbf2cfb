#!/usr/bin/env bash
# layers.sh DEBIAN_TREE LAB makes the guest's disks in LAB/disks, and the images' layers in LAB/layers.
set -euo pipefail
debian=$1 lab=$2 here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$lab"/{disks,layers,stage}
cd "$lab/stage"

# pack NAME turns the folder of that name into a layer.
pack() {
  tar --xattrs --xattrs-include=security.capability -C "$1" -cf "$lab/layers/$1.tar" .
  rm -r "$1"
}

mkdir tree upper work
mount -t overlay -o "lowerdir=$debian,upperdir=upper,workdir=work" overlay tree
mkdir tree/{node,out}
mount --bind -o ro "$here" tree/node
mount --bind "$lab/disks" tree/out
mount -t proc proc tree/proc
chroot tree /node/guest.sh
umount -R tree

install -D -o 107 -g 107 -m 440 "$lab/disks/first.qcow2" disk/disk/disk.img
pack disk

tar -C "$debian" --exclude={./kernel,./dev/*,./usr/lib/cni,./usr/bin/containerd*,./usr/bin/ctr} \
  -cf "$lab/layers/debian.tar" .
install -D -m 644 "$lab/tls/ca.crt" trust/etc/ssl/certs/ca-certificates.crt
pack trust
install -D "$debian/usr/bin/busybox" pause/sleep
pack pause

install -D -t kubevirt/usr/bin "$here/launcher/node-labeller.sh" "$UPSTREAM_BIN"/container-disk \
  "$UPSTREAM_BIN"/virt-{operator,api,controller,handler,launcher,launcher-monitor,chroot,tail,exportproxy}
install -D -t kubevirt/usr/sbin "$here/launcher/virtqemud"
install -D -m 644 -t kubevirt/etc/libvirt "$UPSTREAM_SRC"/kubevirt/cmd/virt-launcher/{qemu,virtqemud}.conf
echo 'security_driver = "none"' >>kubevirt/etc/libvirt/qemu.conf
setcap cap_net_bind_service=+ep kubevirt/usr/bin/virt-launcher-monitor
pack kubevirt

install -D -t cdi/usr/bin "$UPSTREAM_SRC/cdi/cmd/cdi-cloner/cloner_startup.sh" \
  "$UPSTREAM_BIN"/cdi-{operator,apiserver,controller,importer,cloner,uploadproxy,uploadserver}
pack cdi

install -D -t argocd/usr/local/bin "$UPSTREAM_BIN/argocd" "$UPSTREAM_SRC"/argocd/hack/{git-verify,gpg}-wrapper.sh
for name in server repo-server application-controller applicationset-controller; do
  ln -s argocd argocd/usr/local/bin/argocd-$name
done
install -d -o 999 argocd/home/argocd
pack argocd

# Python's prefix keeps its path, which its scripts name.
python=$(dirname "$(dirname "$(realpath "$UPSTREAM_BIN/python")")")
mkdir -p python/usr/local/bin
ln -s "$python"/bin/{jmp,j,python,python3} python/usr/local/bin
pack python
tar -C / --exclude={'*.a',include} -rf "$lab/layers/python.tar" "${python#/}"
mkdir -p main/opt
cp -a "$(realpath "$UPSTREAM_BIN/python-main")" main/opt/main
pack main
