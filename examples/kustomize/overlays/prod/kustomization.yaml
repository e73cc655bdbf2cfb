apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lab-prod
namePrefix: prod-
resources:
  - ../../base
patches:
  - path: bigger.yaml
transformers:
  - jumpset.yaml
