# For `promtool test rules`. An entry with no exp_alerts expects none.
rule_files: [rules.yaml]
tests:
  - name: the watcher goes, and another namespace's stays
    interval: 1m
    input_series:
      - series: 'jumpset_watcher_active{namespace="jumpstarter-lab"}'
        values: 1+0x10 stale
      - series: 'jumpset_watcher_active{namespace="other"}'
        values: 1+0x30
    alert_rule_test:
      - eval_time: 13m
        alertname: JumpsetWatcherAbsent
      - eval_time: 17m
        alertname: JumpsetWatcherAbsent
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: critical}
            exp_annotations:
              summary: No watcher is at work, so no VM is woken or reset.
              description: Run `jumpset check -n jumpstarter-lab`.
  - name: a target fails briefly, and then for good
    interval: 1m
    input_series:
      - series: 'jumpset_target_up{namespace="jumpstarter-lab",secret="s",target_namespace="vms"}'
        values: 1 0 0 0 1+0x5 0+0x10
    alert_rule_test:
      - eval_time: 6m
        alertname: JumpsetTargetDown
      - eval_time: 16m
        alertname: JumpsetTargetDown
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: critical, secret: s, target_namespace: vms}
            exp_annotations:
              summary: The watcher cannot read the target of Secret s.
              description: Run `jumpset check -n jumpstarter-lab`.
  - name: the drivers' token dies
    interval: 1m
    input_series:
      - series: 'jumpset_drivers_refused{namespace="jumpstarter-lab",secret="s",target_namespace="vms"}'
        values: 0+0x9 1+0x10
    alert_rule_test:
      - eval_time: 9m
        alertname: JumpsetDriversRefused
      - eval_time: 16m
        alertname: JumpsetDriversRefused
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: critical, secret: s, target_namespace: vms}
            exp_annotations:
              summary: The target refuses the drivers' token in Secret s.
              description: Leases cannot power their VMs. Run `jumpset check -n jumpstarter-lab`.
  - name: one pool is stuck, one is busy and one is idle
    interval: 1m
    input_series:
      - series: 'jumpset_pool_waiting_leases{namespace="jumpstarter-lab",set="a"}'
        values: 2+0x40
      - series: 'jumpset_pool_replicas{namespace="jumpstarter-lab",set="a",state="Leased"}'
        values: 0+0x40
      - series: 'jumpset_pool_waiting_since_seconds{namespace="jumpstarter-lab",set="a"}'
        values: 0+0x40
      - series: 'jumpset_pool_waiting_leases{namespace="jumpstarter-lab",set="busy"}'
        values: 2+0x40
      - series: 'jumpset_pool_replicas{namespace="jumpstarter-lab",set="busy",state="Leased"}'
        values: 3+0x40
      - series: 'jumpset_pool_waiting_since_seconds{namespace="jumpstarter-lab",set="busy"}'
        values: 0+60x40
      - series: 'jumpset_pool_waiting_leases{namespace="jumpstarter-lab",set="idle"}'
        values: 0+0x40
    alert_rule_test:
      - eval_time: 14m
        alertname: JumpsetPoolStuck
      - eval_time: 16m
        alertname: JumpsetPoolStuck
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: critical, set: a}
            exp_annotations:
              summary: Leases wait for pool a, which serves none.
              description: Run `jumpset status a -n jumpstarter-lab`.
      - eval_time: 30m
        alertname: JumpsetLeaseWaitsLong
      - eval_time: 37m
        alertname: JumpsetLeaseWaitsLong
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: warning, set: a}
            exp_annotations:
              summary: A lease has waited over half an hour for pool a.
              description: Run `jumpset status a -n jumpstarter-lab`.
  - name: a replica and an import fail
    interval: 1m
    input_series:
      - series: 'jumpset_pool_replicas{namespace="jumpstarter-lab",set="a",state="Failed"}'
        values: 1+0x20
      - series: 'jumpset_pool_replicas{namespace="jumpstarter-lab",set="b",state="Failed"}'
        values: 0+0x20
      - series: 'jumpset_import_failing{namespace="jumpstarter-lab",set="a",image="new"}'
        values: 1+0x20
      - series: 'jumpset_import_failing{namespace="jumpstarter-lab",set="a",image="old"}'
        values: 0+0x20
    alert_rule_test:
      - eval_time: 9m
        alertname: JumpsetReplicasFailed
      - eval_time: 11m
        alertname: JumpsetReplicasFailed
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: warning, set: a}
            exp_annotations:
              summary: Pool a has failed replicas.
              description: Run `jumpset status a -n jumpstarter-lab`.
      - eval_time: 9m
        alertname: JumpsetImportFailing
      - eval_time: 11m
        alertname: JumpsetImportFailing
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: warning, set: a, image: new}
            exp_annotations:
              summary: Image new does not import.
              description: Run `jumpset status a -n jumpstarter-lab`.

  - name: a pool goes on, and has an alarm
    interval: 1m
    input_series:
      - series: jumpset_pool_alarms{namespace="jumpstarter-lab", set="a"}
        values: 1+0x20
      - series: jumpset_pool_alarms{namespace="jumpstarter-lab", set="b"}
        values: 0+0x20
    alert_rule_test:
      - eval_time: 9m
        alertname: JumpsetPoolAlarm
      - eval_time: 11m
        alertname: JumpsetPoolAlarm
        exp_alerts:
          - exp_labels: {namespace: jumpstarter-lab, severity: warning, set: a}
            exp_annotations:
              summary: Pool a goes on, but something in it needs a person.
              description: Run `jumpset status a -n jumpstarter-lab`.
