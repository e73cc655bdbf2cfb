namespace: argocd
resources: [install.yaml]
replicas:
  - {name: argocd-dex-server, count: 0}
  - {name: argocd-notifications-controller, count: 0}
configMapGenerator:
  - name: argocd-cmd-params-cm
    behavior: merge
    literals: [server.insecure=true, server.disable.auth=true]
