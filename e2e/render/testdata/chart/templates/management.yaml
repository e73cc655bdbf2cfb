{{- range $index := until (int .Values.replicas) }}
{{- $name := printf "kubevirt-pool-%d" $index }}
---
apiVersion: jumpstarter.dev/v1alpha1
kind: Exporter
metadata:
  annotations:
    gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
  labels:
    app: kubevirt-pool
    app.kubernetes.io/managed-by: jumpset
    gitops.jumpstarter.dev/replica: {{ $name }}
    gitops.jumpstarter.dev/set: kubevirt-pool
  name: {{ $name }}
  namespace: jumpstarter-lab
spec: {}
---
apiVersion: v1
data:
  replica.json: |
    {
      "format": 1,
      "set": "kubevirt-pool",
      "index": {{ $index }},
      "pool": "jumpset-pool.kubevirt-pool",
      "scaling": {
        "minReplicas": 0,
        "minAvailableReplicas": 0,
        "scaleDownCooldown": "5m0s",
        "bindingMode": "Immediate"
      },
      "target": {
        "credentialsSecret": "kubevirt-credentials",
        "namespace": "my-vms",
        "virtualMachine": "{{ $name }}"
      },
      "exitOnLeaseEnd": true,
      "drivers": {
        "console": {
          "type": "jumpstarter_driver_kubevirt.driver.KubevirtConsole",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "power": {
          "type": "jumpstarter_driver_kubevirt.driver.KubevirtPower",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "storage": {
          "type": "jumpstarter_driver_kubevirt.driver.KubevirtStorage",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        }
      },
      "ports": [
        {
          "name": "adb",
          "service": "{{ $name }}-adb",
          "driver": "jumpstarter_driver_adb.driver.AdbServer"
        },
        {
          "name": "ssh",
          "service": "{{ $name }}-ssh",
          "driver": "jumpstarter_driver_network.driver.TcpNetwork"
        },
        {
          "name": "web",
          "service": "{{ $name }}-web",
          "driver": "jumpstarter_driver_network.driver.TcpNetwork"
        }
      ]
    }
kind: ConfigMap
metadata:
  annotations:
    gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
  labels:
    app.kubernetes.io/managed-by: jumpset
    gitops.jumpstarter.dev/replica: {{ $name }}
    gitops.jumpstarter.dev/set: kubevirt-pool
  name: {{ $name }}
  namespace: jumpstarter-lab
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
  labels:
    app.kubernetes.io/managed-by: jumpset
    gitops.jumpstarter.dev/replica: {{ $name }}
    gitops.jumpstarter.dev/set: kubevirt-pool
  name: {{ $name }}
  namespace: jumpstarter-lab
spec:
  progressDeadlineSeconds: 2147483647
  selector:
    matchLabels:
      gitops.jumpstarter.dev/exporter: {{ $name }}
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        app: kubevirt-pool
        app.kubernetes.io/managed-by: jumpset
        gitops.jumpstarter.dev/exporter: {{ $name }}
        gitops.jumpstarter.dev/replica: {{ $name }}
        gitops.jumpstarter.dev/set: kubevirt-pool
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - jmp
        - run
        - --exporter-config
        - /etc/jumpstarter/exporters/config.yaml
        command:
        - /bin/sh
        - -c
        - |
          # Runs the exporter once in the life of the pod, and lets it finish its lease.
          cd "$HOME" || exit
          if [ -e .started ]; then
            trap exit TERM
            rm -f .running
            echo "The exporter has run; jumpset watch replaces this pod. See kubectl logs --previous."
            while :; do sleep 60 & wait; done
          fi
          touch .started .running || exit
          if [ -s "$SSL_CERT_FILE" ]; then
            cat "$SSL_CERT_FILE" /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/certs/ca-certificates.crt >.ca.pem 2>/dev/null
            SSL_CERT_FILE=$HOME/.ca.pem
          else
            unset SSL_CERT_FILE
          fi
          trap 'kill -HUP $! || exit' TERM
          "$@" &
          while kill -0 $! 2>/dev/null; do wait $!; done
          rm .running
        - wrapper
        env:
        - name: HOME
          value: /tmp
        - name: SSL_CERT_FILE
          value: /etc/jumpstarter/exporters/target-ca.crt
        image: quay.io/jumpstarter-dev/jumpstarter-kubevirt:latest
        imagePullPolicy: IfNotPresent
        name: exporter
        readinessProbe:
          exec:
            command:
            - /bin/sh
            - -c
            - test -e "$HOME/.running"
          timeoutSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/jumpstarter/exporters
          name: config
          readOnly: true
        - mountPath: /etc/jumpstarter/kubevirt
          name: kubeconfig
          readOnly: true
        - mountPath: /tmp
          name: tmp
      schedulingGates:
      - name: gitops.jumpstarter.dev/admission
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 604800
      volumes:
      - name: config
        secret:
          secretName: exporter-config-{{ $name }}
      - name: kubeconfig
        secret:
          items:
          - key: kubeconfig
            path: kubeconfig
          secretName: kubevirt-credentials
      - emptyDir: {}
        name: tmp
{{- end }}
