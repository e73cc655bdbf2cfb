apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    metadata:
      annotations:
        # kustomize lists the sidecar first, which would make it kubectl's default.
        kubectl.kubernetes.io/default-container: argocd-repo-server
    spec:
      containers:
        - name: jumpset-plugin
          image: jumpset
          command: [/var/run/argocd/argocd-cmp-server]
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            # The repo server's user, who must be able to open the plugin's socket.
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            # Not the repo server's own /tmp, which holds every repository.
            - {name: jumpset-tmp, mountPath: /tmp}
      volumes:
        - {name: jumpset-tmp, emptyDir: {}}
