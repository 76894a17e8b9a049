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
  - name: shmem-copies
    plugin: shmem
    matrix: {test: [put, get], bytes: [7, 65537], threads: 32}
  - name: shmem-atomics
    plugin: shmem
    matrix: {test: atomics, op: [add, min, cas], type: i64, pattern: same}
  - name: shmem-rma
    plugin: shmem
    matrix:
      {test: rma, op: [add, min, max, and, or, xor, exchange, cas], type: [i32, u64, f32],
       pattern: same}
