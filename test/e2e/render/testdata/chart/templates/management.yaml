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
        "bootlog": {
          "type": "jumpset_drivers.exporter.BootLog",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "console": {
          "type": "jumpset_drivers.exporter.Console",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "jumpset lease": {
          "type": "jumpset_drivers.exporter.Lease",
          "config": {
            "exporter_config": "/etc/jumpstarter/exporters/config.yaml",
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "power": {
          "type": "jumpset_drivers.exporter.Power",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "screenshot": {
          "type": "jumpset_drivers.exporter.Screenshot",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "storage": {
          "type": "jumpset_drivers.exporter.Storage",
          "config": {
            "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
            "namespace": "my-vms",
            "vm_name": "{{ $name }}"
          }
        },
        "vnc": {
          "type": "jumpset_drivers.exporter.vnc",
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
          "driver": "jumpset_drivers.exporter.Adbd"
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
          # Runs the exporter once in the life of the pod, and ends it when the pod is told to stop.
          cd "$HOME" || exit
          if [ -e .started ]; then
            trap exit TERM
            rm -f .running
            echo "The exporter has run; jumpset watch replaces this pod. See kubectl logs --previous."
            while :; do sleep 60 & wait; done
          fi
          touch .started .running || exit
          export PYTHONPATH="/etc/jumpstarter/exporters/drivers.zip${PYTHONPATH:+:$PYTHONPATH}"

          # During a lease the drivers keep .leased, and make .pulse every second.
          stop() {
            kill -HUP "$exporter"
            silence=
            while sleep 1 && [ -e .leased ] && [ "${#silence}" -lt 30 ]; do
              if rm .pulse 2>/dev/null; then silence=; else silence=.$silence; fi
            done
            # An idle exporter that has had a lease takes HUP to mean "after the next".
            kill -TERM "$exporter"
            sleep 10
            echo "The exporter hangs, and is killed."
            kill -KILL "$exporter"
          }
          # The trap may also run between the next two commands.
          trap '[ -n "${exporter:=$!}" ] || exit; [ -n "$stopper" ] || { stop & stopper=$!; }' TERM
          "$@" &
          : "${exporter:=$!}"
          while wait "$exporter"; status=$?; kill -0 "$exporter" 2>/dev/null; do :; done
          [ -z "$stopper" ] || kill -KILL "$stopper" 2>/dev/null
          rm .running
          exit "$status"
        - wrapper
        env:
        - name: HOME
          value: /tmp
        image: quay.io/jumpstarter-dev/jumpstarter:0.9.0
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
        terminationMessagePolicy: FallbackToLogsOnError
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
