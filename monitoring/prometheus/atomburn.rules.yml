# Written by monitoring/generate.py.
groups:
- name: atomburn
  rules:
  - alert: AtomburnViolation
    expr: label_replace((last_over_time(atomburn_part_failed[1d]) > 0), "state", "failed", "", "") or
      label_replace((last_over_time(atomburn_part_suspect[1d]) > 0), "state", "suspect", "", "") or on
      (instance, cause) label_replace(label_replace((last_over_time(atomburn_open_violations[1d]) > 0),
      "state", "blamed", "", ""), "part", "no part", "", "")
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: 'Atomicity violation ({{ .Labels.cause }}) on {{ .Labels.host }}: {{ .Labels.part }} {{
        .Labels.state }}'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnviolation
  - alert: AtomburnIncidents
    expr: (last_over_time(atomburn_part_open_incidents[1d]) > 0)
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: 'Crashes, hangs or errors on {{ .Labels.host }}: {{ .Labels.part }}'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnincidents
  - alert: AtomburnNoProgress
    expr: min_over_time(atomburn_part_busy[10m]) == 1 and atomburn_part_busy and changes(atomburn_part_last_progress_timestamp_seconds[10m])
      == 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.part }} on {{ .Labels.host }} is busy, but finishes no round'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnnoprogress
  - alert: AtomburnDown
    expr: up{job="atomburn"} == 0
    for: 20m
    labels:
      severity: critical
    annotations:
      summary: atomburn on {{ .Labels.instance }} has been down for longer than a reboot takes
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburndown
  - alert: AtomburnTooFewParts
    expr: atomburn_parts < atomburn_parts_expected
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.instance }} tests fewer of kind {{ .Labels.kind }} than expected'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburntoofewparts
  - alert: AtomburnMissedCanary
    expr: (last_over_time(atomburn_open_missed_canaries[1d]) > 0)
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: '{{ .Labels.instance }} missed a canary, so its check may not be working'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnmissedcanary
  - alert: AtomburnStoreUnhealthy
    expr: atomburn_store_healthy == 0
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ .Labels.instance }} cannot save its results'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnstoreunhealthy
  - alert: AtomburnReloadFailed
    expr: atomburn_config_reload_successful == 0
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.instance }} refused its new config, and runs the old one'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnreloadfailed
  - alert: AtomburnSlowPart
    expr: (increase(atomburn_part_operations_total[6h]) / (increase(atomburn_part_stress_seconds[6h])
      > 3600) * on (instance, host, part) group_left (kind, model) atomburn_part_info) < on (kind, model)
      group_left () (0.5 * quantile(0.5, (increase(atomburn_part_operations_total[6h]) / (increase(atomburn_part_stress_seconds[6h])
      > 3600) * on (instance, host, part) group_left (kind, model) atomburn_part_info)) by (kind, model)
      and count((increase(atomburn_part_operations_total[6h]) / (increase(atomburn_part_stress_seconds[6h])
      > 3600) * on (instance, host, part) group_left (kind, model) atomburn_part_info)) by (kind, model)
      >= 3)
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.part }} on {{ .Labels.host }} runs at under half the rate of its like'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnslowpart
  - alert: AtomburnIncomplete
    expr: atomburn_verdict{verdict="incomplete"} == 1
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ .Labels.instance }} cannot pass as it is'
      runbook_url: file:///usr/share/atomburn/monitoring/runbook.md#atomburnincomplete
