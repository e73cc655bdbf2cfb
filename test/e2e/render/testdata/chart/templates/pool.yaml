apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata:
  annotations:
    cdi.kubevirt.io/storage.bind.immediate.requested: "true"
    gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
  labels:
    app.kubernetes.io/managed-by: jumpset
    gitops.jumpstarter.dev/image: "true"
    gitops.jumpstarter.dev/set: kubevirt-pool
    jumpstarter.dev/provisioner: kubevirt.jumpstarter.dev
  name: kubevirt-pool-image-6563a9f9
  namespace: my-vms
spec:
  source:
    http:
      url: https://images.example.com/releases/24.04/release/server-cloudimg-amd64.img
  storage:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: {{ $.Values.storage }}
---
apiVersion: v1
data:
  pool.json: |
    {
      "format": 1,
      "replicas": [
        {
          "first": 0,
          "last": {{ sub $.Values.replicas 1 }}
        }
      ]
    }
kind: ConfigMap
metadata:
  annotations:
    gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
  labels:
    app.kubernetes.io/managed-by: jumpset
    gitops.jumpstarter.dev/set: kubevirt-pool
  name: jumpset-pool.kubevirt-pool
  namespace: jumpstarter-lab
