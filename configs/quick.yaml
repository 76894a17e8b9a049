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
