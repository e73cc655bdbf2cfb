#!/usr/bin/env bash
# node.sh DEBIAN_TREE LAB LOGS CGROUP... is the node. It must be the first process in mount,
# process, host name and IPC namespaces of its own, and it shares the lab's network.
set -euo pipefail
debian=$1 lab=$2 logs=$3 here=$(cd "$(dirname "$0")" && pwd)
shift 3
for cgroup; do echo $$ >"$cgroup/cgroup.procs"; done

mkdir -p "$lab"/node/{root,upper,work}
cd "$lab/node"
mount -t overlay -o "lowerdir=$debian,upperdir=upper,workdir=work" overlay root
cd root
mkdir -p lab logs tools etc/cni/net.d etc/containerd/registries/_default
mount --bind "$lab" lab
mount --bind "$logs" logs
mount --bind -o ro "$(dirname "$(command -v kubelet)")" tools
cp "$UPSTREAM_BIN/kube-router-netpol" "$here/programs.sh" usr/local/bin
cp "$here"/{kubelet,kube-proxy}.yaml etc
cp "$here/containerd.toml" etc/containerd/config.toml
cp "$here/hosts.toml" etc/containerd/registries/_default
cp "$here/cni.conflist" etc/cni/net.d
echo "nameserver 192.0.2.1" >etc/resolv.conf
echo "127.0.0.1 localhost" >etc/hosts
tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
hostname node

mount -t tmpfs -o mode=755 tmpfs var/lib
mount -t tmpfs -o mode=755 tmpfs run

# The node has none of the machine's devices but these, and a pipe for the kernel's log.
mount -t tmpfs -o mode=755 tmpfs dev
cp -a "$debian"/dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev
mkdir dev/{net,pts,shm}
mknod -m 666 dev/net/tun c 10 200
mkfifo dev/kmsg
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx

# Only the network's settings belong to the lab. The kubelet is shown the values that it wants of the others.
mount -t proc proc proc
for part in fs kernel vm; do mount --bind -o ro proc/sys/$part proc/sys/$part; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p run)
  echo "${setting#*=}" >"$file"
  mount --bind -o ro "$file" "proc/sys/${setting%=*}"
done
mount -t sysfs -o ro sysfs sys

mkdir machine
pivot_root . machine
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/tools
hash -r
umount --lazy /machine
exec unshare --cgroup tini -- programs.sh
