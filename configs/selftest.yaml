# The cases in which `atomburn selftest` plants faults: a cheap one for each operation, type and path.
workloads:
  - name: cpu
    plugin: cpu
    matrix: {pattern: [same, scattered], threads: 2}
  - name: rdma
    plugin: rdma
    matrix: {pattern: same, senders: 2}
