{{- range $index := until (int .Values.replicas) }}
{{- $name := printf "kubevirt-pool-%d" $index }}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    gitops.jumpstarter.dev/owner: jumpstarter-lab/{{ $name }}
    gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
    gitops.jumpstarter.dev/reclaim-policy: Delete
    gitops.jumpstarter.dev/recycle-strategy: ExitAndReplace
    kubevirt.io/immediate-data-volume-creation: "false"
  labels:
    app.kubernetes.io/managed-by: jumpset
    gitops.jumpstarter.dev/replica: {{ $name }}
    gitops.jumpstarter.dev/set: kubevirt-pool
    jumpstarter.dev/provisioner: kubevirt.jumpstarter.dev
  name: {{ $name }}
  namespace: my-vms
spec:
  dataVolumeTemplates:
  - metadata:
      annotations:
        gitops.jumpstarter.dev/disk-revision: 8b497847
        gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
      labels:
        app.kubernetes.io/managed-by: jumpset
        gitops.jumpstarter.dev/replica: {{ $name }}
        gitops.jumpstarter.dev/set: kubevirt-pool
        jumpstarter.dev/provisioner: kubevirt.jumpstarter.dev
      name: {{ $name }}-root
    spec:
      source:
        pvc:
          name: kubevirt-pool-image-6563a9f9
          namespace: my-vms
      storage:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: {{ $.Values.storage }}
  runStrategy: Manual
  template:
    metadata:
      labels:
        app.kubernetes.io/managed-by: jumpset
        gitops.jumpstarter.dev/replica: {{ $name }}
        gitops.jumpstarter.dev/set: kubevirt-pool
        gitops.jumpstarter.dev/vm: {{ $name }}
        jumpstarter.dev/provisioner: kubevirt.jumpstarter.dev
    spec:
      domain:
        chassis:
          version: {{ sha256sum $name | trunc 8 | quote }}
        cpu:
          cores: {{ $.Values.cpu }}
        devices:
          disks:
          - disk:
              bus: virtio
            name: root
          - disk:
              bus: virtio
            name: cloudinit
          interfaces:
          - macAddress: {{ printf "52:00:00:00:%02x:%02x" (div $index 256) (mod $index 256) }}
            masquerade: {}
            name: default
            ports:
            - name: adb
              port: 6520
              protocol: TCP
            - name: ssh
              port: 22
              protocol: TCP
            - name: web
              port: 8080
              protocol: TCP
          logSerialConsole: true
        memory:
          guest: {{ $.Values.memory }}
      evictionStrategy: None
      networks:
      - name: default
        pod: {}
      volumes:
      - dataVolume:
          name: {{ $name }}-root
        name: root
      - cloudInitNoCloud:
          userData: |
            #cloud-config
            package_update: true
            packages: [qemu-guest-agent, podman]
            runcmd:
              - systemctl enable --now qemu-guest-agent
              - echo ready for a lease > /etc/motd
        name: cloudinit
{{- range $portName, $port := $.Values.ports }}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    gitops.jumpstarter.dev/pool: jumpstarter-lab/kubevirt-pool
  labels:
    app.kubernetes.io/managed-by: jumpset
    gitops.jumpstarter.dev/replica: {{ $name }}
    gitops.jumpstarter.dev/set: kubevirt-pool
    jumpstarter.dev/provisioner: kubevirt.jumpstarter.dev
  name: {{ $name }}-{{ $portName }}
  namespace: my-vms
spec:
  ports:
  - name: {{ $portName }}
    port: {{ $port }}
    protocol: TCP
    targetPort: {{ $port }}
  publishNotReadyAddresses: true
  selector:
    gitops.jumpstarter.dev/vm: {{ $name }}
  type: LoadBalancer
{{- end }}
{{- end }}
