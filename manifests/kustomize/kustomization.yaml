# Teaches kustomize where sets and classes name other objects. jumpset applies
# this by itself; it is for builds that jumpset is no part of.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - namereference.yaml
