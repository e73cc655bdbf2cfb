apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata:
  name: fedora
spec:
  minAvailableReplicas: 1
  maxReplicas: 2
  parameters:
    resources:
      cpu: 4
      memory: 8Gi
    sshAccess: LoadBalancer
