# What `connect` and `check` look at of an Argo CD, and an Application that lacks its settings.
apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd-repo-server}
spec:
  replicas: 0
  selector: {matchLabels: {app: repo-server}}
  template:
    metadata: {labels: {app: repo-server}}
    spec:
      containers: [{name: argocd-repo-server, image: argocd}]
      volumes: [{name: var-files}, {name: plugins}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: pool}
spec:
  source: {plugin: {name: jumpset}}
  destination: {name: kubevirt}
  syncPolicy: {automated: {}, syncOptions: [ApplyOutOfSyncOnly=true]}
