# One Application for each cluster, both from the same path. Apply the AppProject first,
# or Argo CD looks again only after three minutes.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: fedora
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  syncPolicy:
    # Otherwise deleting this object, or an element below, deletes VMs and disks.
    preserveResourcesOnDeletion: true
  generators:
    - list:
        elements:
          # destination is the name that Argo CD knows the cluster by.
          - cluster: management
            destination: in-cluster
            namespace: jumpstarter-lab
          - cluster: target
            destination: kubevirt
            namespace: my-vms
  template:
    metadata:
      name: "fedora-{{.cluster}}"
    spec:
      project: fedora
      source:
        repoURL: https://git.example.com/lab.git
        targetRevision: HEAD
        path: examples/argocd/pool
        # Without the plugin, Argo CD applies the sets as they are and prunes the pool.
        plugin:
          name: jumpset
          parameters:
            - name: cluster
              string: "{{.cluster}}"
            # Argo CD does not show warnings, so make them errors.
            - name: strict
              string: "true"
      destination:
        name: "{{.destination}}"
        namespace: "{{.namespace}}"
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
        # The admission policies refuse a write that has gone stale. With a limit, that
        # would end auto-sync; without refresh, the retries would pin an old commit.
        retry:
          limit: -1
          refresh: true
          backoff: {duration: 5s, factor: 2, maxDuration: 1m}
        syncOptions:
          # Otherwise a sync that changes one object applies every VM again.
          - ApplyOutOfSyncOnly=true
