# An imported image, three ports behind load balancers, and cloud-init.
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: ubuntu
  namespace: LAB
spec:
  provisioner: kubevirt.jumpstarter.dev
  bindingMode: Immediate
  reclaimPolicy: Delete
  credentialsSecretRef: {name: kubevirt-credentials}
  images:
    exporter: {image: "registry.example.com/exporter:1"}
  parameters:
    namespace: VMS
    resources: {cpu: 4, memory: 8Gi, storage: 40Gi}
    sshAccess: LoadBalancer
    forwardPorts: {adb: 6520, web: 8080}
    cloudInit: |
      #cloud-config
      packages: [docker.io]
    storage:
      type: dataVolume
      size: 40Gi
      source:
        http: {url: "https://images.example.com/ubuntu-24.04.img"}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: pool
  namespace: LAB
spec:
  minReplicas: 1
  maxReplicas: 3
  scaleDownCooldown: 2s
  selector:
    matchLabels: {app: pool}
  template:
    metadata:
      labels: {app: pool}
    spec:
      drivers: []
  virtualTargetClassName: ubuntu
