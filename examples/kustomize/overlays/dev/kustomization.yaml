apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lab-dev
namePrefix: dev-
resources:
  - ../../base
transformers:
  - jumpset.yaml
