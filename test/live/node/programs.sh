#!/usr/bin/env bash
# Runs the node's programs in its root, and ends when one of them does.
set -euo pipefail

mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
for controller in blkio cpu cpuacct cpuset devices freezer memory pids; do
  mkdir /sys/fs/cgroup/$controller
  mount -t cgroup -o $controller cgroup /sys/fs/cgroup/$controller
done
mount --make-rshared /
# The kubelet reads the pipe, which needs a writer.
exec 3<>/dev/kmsg

export KUBECONFIG=/lab/admin HOME=/root TMPDIR=/tmp NODE_NAME=node
containerd &>/logs/containerd.log &
until [[ -S /run/containerd/containerd.sock ]]; do sleep 0.1; done
kubelet --config /etc/kubelet.yaml --kubeconfig $KUBECONFIG --node-ip 192.0.2.1 &>/logs/kubelet.log &
until kubectl label node node node-role.kubernetes.io/control-plane=; do sleep 1; done
kube-proxy --config /etc/kube-proxy.yaml &>/logs/kube-proxy.log &
kube-router-netpol &>/logs/kube-router.log &
wait -n
