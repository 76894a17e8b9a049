# The cases in which `atomburn selftest` plants faults: a cheap one for each operation, type and path.
workloads:
  - name: cpu
    plugin: cpu
    matrix: {pattern: [same, scattered], threads: 2}
  - name: rdma
    plugin: rdma
    matrix: {pattern: same, senders: 2}
  - name: gpu
    plugin: gpu
    matrix: {pattern: adjacent, limit: large}
  - name: gpu-paths
    plugin: gpu
    matrix: {op: add, type: u64, pattern: scattered, memory: [device, shared], scope: [block, system], kernels: 2}
