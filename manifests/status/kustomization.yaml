# A role for whoever runs `jumpset status`. Bind it in a namespace, or everywhere for -A.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
