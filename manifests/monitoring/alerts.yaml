apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: jumpset
spec:
  groups:
    - name: jumpset
      rules:
        - alert: JumpsetWatcherAbsent
          expr: >-
            absent(jumpset_watcher_active{namespace="jumpstarter-lab"})
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No watcher is at work, so no VM is woken or reset.
            description: Run `jumpset check -n {{ $labels.namespace }}`.
        - alert: JumpsetTargetDown
          expr: >-
            max by (namespace, secret, target_namespace) (jumpset_target_up{namespace="jumpstarter-lab"}) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The watcher cannot read the target of Secret {{ $labels.secret }}.
            description: Run `jumpset check -n {{ $labels.namespace }}`.
        - alert: JumpsetDriversRefused
          expr: >-
            max by (namespace, secret, target_namespace) (jumpset_drivers_refused{namespace="jumpstarter-lab"}) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The target refuses the drivers' token in Secret {{ $labels.secret }}.
            description: Leases cannot power their VMs. Run `jumpset check -n {{ $labels.namespace }}`.
        - alert: JumpsetPoolStuck
          expr: >-
            max by (namespace, set) (jumpset_pool_waiting_leases{namespace="jumpstarter-lab"}) > 0
            unless on (namespace, set) jumpset_pool_replicas{namespace="jumpstarter-lab", state="Leased"} > 0
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: Leases wait for pool {{ $labels.set }}, which serves none.
            description: Run `jumpset status {{ $labels.set }} -n {{ $labels.namespace }}`.
        - alert: JumpsetLeaseWaitsLong
          expr: >-
            time() - min by (namespace, set) (jumpset_pool_waiting_since_seconds{namespace="jumpstarter-lab"}) > 1800
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A lease has waited over half an hour for pool {{ $labels.set }}.
            description: Run `jumpset status {{ $labels.set }} -n {{ $labels.namespace }}`.
        - alert: JumpsetReplicasFailed
          expr: >-
            max by (namespace, set) (jumpset_pool_replicas{namespace="jumpstarter-lab", state="Failed"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Pool {{ $labels.set }} has failed replicas.
            description: Run `jumpset status {{ $labels.set }} -n {{ $labels.namespace }}`.
        - alert: JumpsetPoolAlarm
          expr: >-
            max by (namespace, set) (jumpset_pool_alarms{namespace="jumpstarter-lab"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Pool {{ $labels.set }} goes on, but something in it needs a person.
            description: Run `jumpset status {{ $labels.set }} -n {{ $labels.namespace }}`.
        - alert: JumpsetImportFailing
          expr: >-
            max by (namespace, set, image) (jumpset_import_failing{namespace="jumpstarter-lab"}) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Image {{ $labels.image }} does not import.
            description: Run `jumpset status {{ $labels.set }} -n {{ $labels.namespace }}`.
