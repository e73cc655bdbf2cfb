# For the Prometheus Operator and Grafana's dashboard sidecar. The alerts name the
# namespace in their queries, so for another one use the chart, or replace it in them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: jumpstarter-lab
labels:
  - pairs: {app.kubernetes.io/name: jumpset-watcher}
resources:
  - podmonitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: jumpset-dashboard
    files: [jumpset.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
