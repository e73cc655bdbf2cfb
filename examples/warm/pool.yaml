apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata:
  name: ci
  namespace: jumpstarter-lab
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef:
    name: kubevirt-credentials
  parameters:
    namespace: my-vms
    storage:
      type: dataVolume
      source:
        registry:
          image: quay.io/containerdisks/fedora:42
    sshAccess: Tunnel
    powerOn: true
    readinessProbe:
      tcpSocket:
        port: 22
      periodSeconds: 2
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: ci
  namespace: jumpstarter-lab
spec:
  virtualTargetClassName: ci
  minAvailableReplicas: 2
  maxReplicas: 6
  selector:
    matchLabels:
      pool: ci
  template:
    metadata:
      labels:
        pool: ci
        image: stable
  parameters:
    rollout:
      keepPrevious: 24h
    schedules:
      - cron: "0 8 * * 1-5"
        duration: 10h
        timeZone: Europe/Berlin
        minAvailableReplicas: 4
    overrides:
      - replicas: "5"
        labels:
          image: canary
        parameters:
          storage:
            source:
              registry:
                image: quay.io/containerdisks/fedora:43
