apiVersion: gitops.jumpstarter.dev/v1alpha1
kind: Render
metadata:
  name: jumpset
cluster: all
strict: true
