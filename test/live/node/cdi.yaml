apiVersion: cdi.kubevirt.io/v1beta1
kind: CDI
metadata: {name: cdi}
spec:
  config: {featureGates: [HonorWaitForFirstConsumer]}
