# For `promtool test rules`. `stale _xN` is a host that does not answer.
rule_files: [../../monitoring/prometheus/atomburn.rules.yml]
evaluation_interval: 1m
tests:
  - name: a violation from before the first scrape fires through a reboot and ends on clear
    interval: 1m
    input_series:
      - {series: 'atomburn_part_failed{instance="a",host="a",part="gpu:1",cause="real"}', values: 1 stale _x40 1 1 0}
      - {series: 'atomburn_part_failed{instance="a",host="a",part="gpu:2",cause="real"}', values: 0 stale _x40 0 0 0}
      - {series: 'atomburn_open_violations{instance="a",host="a",cause="real"}', values: 9 stale _x40 9 9 0}
    alert_rule_test:
      - &failed
        eval_time: 0m
        alertname: AtomburnViolation
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, host: a, part: "gpu:1", cause: real, state: failed}
            exp_annotations:
              summary: "Atomicity violation (real) on a: gpu:1 failed"
              runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnviolation
      - {<<: *failed, eval_time: 35m}
      - {<<: *failed, eval_time: 43m}
      - {eval_time: 44m, alertname: AtomburnViolation}

  - name: suspects fire, and so does a violation that blames no part
    interval: 1m
    input_series:
      - {series: 'atomburn_part_suspect{instance="a",host="a",part="gpu:1",cause="drill"}', values: 0 1}
      - {series: 'atomburn_open_violations{instance="a",host="a",cause="drill"}', values: 0 1}
      - {series: 'atomburn_open_violations{instance="a",host="a",cause="forced"}', values: 0 1}
    promql_expr_test:
      - &firing {expr: 'count by (alertname, part, kind, state) (ALERTS{alertstate="firing"})', eval_time: 0m}
      - <<: *firing
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="AtomburnViolation",part="gpu:1",state="suspect"}', value: 1}
          - {labels: '{alertname="AtomburnViolation",part="no part",state="blamed"}', value: 1}

  - name: incidents and missed canaries last through a restart, until clear
    interval: 1m
    input_series:
      - {series: 'atomburn_part_open_incidents{part="nic:1"}', values: 0 2 stale _x9 2 0}
      - {series: atomburn_open_missed_canaries, values: 0 1 stale _x9 1 0}
    promql_expr_test:
      - *firing
      - <<: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="AtomburnIncidents",part="nic:1"}', value: 1}
          - {labels: '{alertname="AtomburnMissedCanary"}', value: 1}
      - {<<: *firing, eval_time: 13m}

  - name: only a part that is busy and stands still has no progress
    interval: 1m
    input_series:
      - {series: 'atomburn_part_busy{part="stuck"}', values: 1x30}
      - {series: 'atomburn_part_last_progress_timestamp_seconds{part="stuck"}', values: 1+1x5 6x25}
      - {series: 'atomburn_part_busy{part="working"}', values: 1x30}
      - {series: 'atomburn_part_last_progress_timestamp_seconds{part="working"}', values: 1+1x30}
      - {series: 'atomburn_part_busy{part="idle"}', values: 0x30}
      - {series: 'atomburn_part_last_progress_timestamp_seconds{part="idle"}', values: 1x30}
      - {series: 'atomburn_part_busy{part="rebooted"}', values: 1x5 stale _x15 1x8}
      - {series: 'atomburn_part_last_progress_timestamp_seconds{part="rebooted"}', values: 1+1x5 stale _x15 6 7+1x7}
    promql_expr_test:
      - {<<: *firing, eval_time: 18m}
      - <<: *firing
        eval_time: 22m
        exp_samples: [{labels: '{alertname="AtomburnNoProgress",part="stuck"}', value: 1}]

  - name: a reboot is not down, but half an hour is
    interval: 1m
    input_series:
      - {series: 'up{job="atomburn"}', values: 1 0x14 1 0x30}
      - {series: 'up{job="other"}', values: 0x50}
    promql_expr_test:
      - {<<: *firing, eval_time: 15m}
      - {<<: *firing, eval_time: 30m}
      - {<<: *firing, eval_time: 40m, exp_samples: [{labels: '{alertname="AtomburnDown"}', value: 1}]}

  - name: parts, store, reload and verdict
    interval: 1m
    input_series:
      - {series: 'atomburn_parts{kind="gpu"}', values: 8x4 7x20 8}
      - {series: 'atomburn_parts_expected{kind="gpu"}', values: 8x26}
      - {series: 'atomburn_parts{kind="nic"}', values: 8x9 stale _x4 6 8x10}
      - {series: 'atomburn_parts_expected{kind="nic"}', values: 8x26}
      - {series: atomburn_store_healthy, values: 1x4 0x20 1}
      - {series: atomburn_config_reload_successful, values: 1x4 0x20 1}
      - {series: 'atomburn_verdict{verdict="incomplete"}', values: 0x4 1x20 0}
      - {series: 'atomburn_verdict{verdict="running"}', values: 1x4 0x20 1}
    promql_expr_test:
      - {<<: *firing, eval_time: 4m}
      - <<: *firing
        eval_time: 22m
        exp_samples:
          - {labels: '{alertname="AtomburnTooFewParts",kind="gpu"}', value: 1}
          - {labels: '{alertname="AtomburnStoreUnhealthy"}', value: 1}
          - {labels: '{alertname="AtomburnReloadFailed"}', value: 1}
          - {labels: '{alertname="AtomburnIncomplete"}', value: 1}
      - {<<: *firing, eval_time: 26m}

  - name: a slow part stands out from its like, but not one that was down, cleared or of another model
    interval: 1m
    input_series:
      - {series: 'atomburn_part_info{part="fast",kind="gpu",model="x"}', values: 1x200}
      - {series: 'atomburn_part_operations_total{part="fast"}', values: 0+1000x200}
      - {series: 'atomburn_part_stress_seconds{part="fast"}', values: 0+60x200}
      - {series: 'atomburn_part_info{part="rebooted",kind="gpu",model="x"}', values: 1x20 stale _x99 1x80}
      - {series: 'atomburn_part_operations_total{part="rebooted"}', values: 0+900x20 stale _x99 18000+900x80}
      - {series: 'atomburn_part_stress_seconds{part="rebooted"}', values: 0+60x20 stale _x99 0+60x80}
      - {series: 'atomburn_part_info{part="slow",kind="gpu",model="x"}', values: 1x200}
      - {series: 'atomburn_part_operations_total{part="slow"}', values: 0+300x200}
      - {series: 'atomburn_part_stress_seconds{part="slow"}', values: 0+60x200}
      - {series: 'atomburn_part_info{part="small",kind="gpu",model="y"}', values: 1x200}
      - {series: 'atomburn_part_operations_total{part="small"}', values: 0+10x200}
      - {series: 'atomburn_part_stress_seconds{part="small"}', values: 0+60x200}
    promql_expr_test:
      - {<<: *firing, eval_time: 110m}
      - <<: *firing
        eval_time: 200m
        exp_samples: [{labels: '{alertname="AtomburnSlowPart",part="slow",kind="gpu"}', value: 1}]
