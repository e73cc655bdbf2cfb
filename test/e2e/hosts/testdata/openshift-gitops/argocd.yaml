apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {name: fresh, namespace: openshift-gitops}
---
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {name: in-use, namespace: openshift-gitops}
spec:
  extraConfig: {url: "https://argocd.example.com"}
  repo:
    initContainers: [{name: other-install, image: other}]
    sidecarContainers: [{name: other-plugin, image: other}]
    volumes: [{name: other-tmp, emptyDir: {}}]
