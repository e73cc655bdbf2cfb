# Admission policies for both clusters. Argo CD applies and prunes from the view
# that it took when a sync began; these refuse the writes that have gone stale.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policy.yaml
