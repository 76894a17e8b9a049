# The built-in schedule: a few seconds on whatever this machine has.
duration: 10s
workloads:
  - name: cpu
    plugin: cpu
  - name: rdma
    plugin: rdma
    optional: true
    matrix: {pattern: [same, scattered]}
  - name: gpu
    plugin: gpu
    optional: true
    matrix: {test: [contend, edges], pattern: [same, scattered, wide], limit: [17, large]}
  - name: gpu-peers
    plugin: gpu
    optional: true
    matrix: {agents: peers, op: [add, cas], type: u64, pattern: adjacent}
  - name: shmem-host
    plugin: shmem
    optional: true
    matrix: {heap: host, bytes: [128, 65537, 4MiB], op: [add, cas], type: u64, pattern: same}
  - name: shmem-gpu
    plugin: shmem
    optional: true
    matrix:
      {heap: gpu, ranks: all, group: [warp, grid], threads: 32, bytes: [128, 65537, 4MiB],
       op: [add, cas], type: u64, pattern: same}
