# Sets off the alarm on purpose, to test the way from a violation to whoever is paged.
# Add this workload to the service's config and reload. Afterwards take it out, reload, and:
#   atomburn clear --drills
workloads:
  - name: drill
    plugin: cpu
    parts: [cpu:0]
    inject: {fault: lost}
    turn: 1s
    every: 24h # So that the alarm stays off once it is cleared.
    matrix: {op: add, type: u64, pattern: same}
