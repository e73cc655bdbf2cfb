apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# Only the lab can reach it.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [192.0.2.1]
clusterDomain: cluster.local
cgroupDriver: cgroupfs
# A limit of a few millicores would only slow the lab down.
cpuCFSQuota: false
evictionHard: {memory.available: 100Mi}
failSwapOn: false
serializeImagePulls: true
registryPullQPS: 0
# These ask nothing of the machine: no change to its settings, and no CAP_SYS_RESOURCE.
protectKernelDefaults: true
oomScoreAdj: 0
maxOpenFiles: 20000
