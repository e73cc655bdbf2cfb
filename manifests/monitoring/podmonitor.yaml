apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: jumpset-watcher
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: jumpset-watcher}
  podMetricsEndpoints:
    - port: metrics
