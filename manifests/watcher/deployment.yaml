apiVersion: apps/v1
kind: Deployment
metadata:
  name: jumpset-watcher
spec:
  replicas: 1
  template:
    spec:
      serviceAccountName: jumpset-watcher
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watcher
          image: jumpset
          args: [watch, --leader-elect]
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          # The first read of a large namespace comes before the probes answer.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
