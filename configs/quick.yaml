# The built-in schedule: a few seconds on whatever this machine has.
duration: 10s
workloads:
  - name: cpu
    plugin: cpu
  - name: rdma
    plugin: rdma
    optional: true
    matrix: {pattern: [same, scattered]}
