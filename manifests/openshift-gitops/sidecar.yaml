# The parts that kustomization.yaml copies into the ArgoCD resource.
#
# The sidecar names no image, so the operator gives it the repo server's. That
# has whatever libraries the vendor's argocd-cmp-server is linked with; jumpset
# needs none, and is copied in from its own image.
apiVersion: gitops.jumpstarter.dev/v1alpha1
kind: Sidecar
metadata:
  name: jumpset
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  initContainer:
    name: jumpset-install
    image: jumpset
    args: [install, argocd, /jumpset]
    # No runAsUser: OpenShift assigns one.
    securityContext: &restricted
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
    volumeMounts:
      - {name: jumpset-files, mountPath: /jumpset}
  container:
    name: jumpset-plugin
    command: [/var/run/argocd/argocd-cmp-server]
    resources:
      requests: {cpu: 50m, memory: 128Mi}
    securityContext: *restricted
    volumeMounts:
      - {name: var-files, mountPath: /var/run/argocd}
      - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
      - {name: jumpset-files, mountPath: /usr/local/bin/jumpset, subPath: jumpset, readOnly: true}
      - {name: jumpset-files, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml, readOnly: true}
      # Not the repo server's own /tmp, which holds every repository.
      - {name: jumpset-tmp, mountPath: /tmp}
  filesVolume: {name: jumpset-files, emptyDir: {}}
  tmpVolume: {name: jumpset-tmp, emptyDir: {}}
