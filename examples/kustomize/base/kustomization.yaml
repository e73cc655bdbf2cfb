# No transformer here: jumpset runs once, in the last layer.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - pool.yaml
