# jumpset's image with its tag, such as registry.example.com/jumpset:v1.2.3. Required.
image: ""
imagePullSecrets: []

# Of the watcher's pod. With more than one, the others stand by.
replicas: 1
# In place of requests of 50m and 128Mi, and a limit of 512Mi.
resources: {}
nodeSelector: {}
tolerations: []

policies:
  # They serve the whole cluster, so they are left to whoever made them first, and
  # outlive this release. `helm template` cannot see that: turn them off in all but one.
  enabled: true

monitoring:
  # A PodMonitor and alerts for the Prometheus Operator, and a Grafana dashboard.
  enabled: false
  # What your Prometheus selects them by.
  labels: {}
