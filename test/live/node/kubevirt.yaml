# KubeVirt's sources have its operator's Deployment only as code.
apiVersion: apps/v1
kind: Deployment
metadata: {name: virt-operator, namespace: kubevirt}
spec:
  selector:
    matchLabels: {kubevirt.io: virt-operator}
  template:
    metadata:
      labels: {kubevirt.io: virt-operator, name: virt-operator}
    spec:
      serviceAccountName: kubevirt-operator
      containers:
        - name: virt-operator
          image: quay.io/kubevirt/virt-operator:v1.9.0
          command: [virt-operator, --port, "8443"]
          env: [{name: VIRT_OPERATOR_IMAGE, value: "quay.io/kubevirt/virt-operator:v1.9.0"}]
          ports: [{name: metrics, containerPort: 8443}, {name: webhooks, containerPort: 8444}]
          volumeMounts: [{name: certificates, mountPath: /etc/virt-operator/certificates}]
      volumes: [{name: certificates, secret: {secretName: kubevirt-operator-certs, optional: true}}]
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: kubevirt, namespace: kubevirt}
spec:
  infra: {replicas: 1}
  configuration:
    developerConfiguration:
      useEmulation: true
      cpuAllocationRatio: 100
      disabledFeatureGates: [ImageVolume, LibvirtHooksServerAndClient, Template]
  # The lab is up sooner without the probes' first delays.
  customizeComponents:
    patches:
      - {resourceType: Deployment, resourceName: virt-api, type: json, patch: &soon '[
          {"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/initialDelaySeconds", "value": 1},
          {"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/periodSeconds", "value": 5},
          {"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/timeoutSeconds", "value": 10}]'}
      - {resourceType: Deployment, resourceName: virt-controller, type: json, patch: *soon}
      - {resourceType: DaemonSet, resourceName: virt-handler, type: json, patch: *soon}
