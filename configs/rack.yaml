# Every pair of hosts meets, many pairs at once, and then all contend together.
# atomburn must be at the same path on each, and the first must reach the others by ssh or Slurm.
duration: 10m
x-rack: &rack
  hosts: slurm # Or a list, or a range like node[01-64]. --hosts overrides it.
  turn: 30s
workloads:
  - name: rack-rdma # The adapters' own atomics, rail by rail.
    <<: *rack
    plugin: rdma
    optional: true
  - name: rack-mpi # Whatever MPI makes of them.
    <<: *rack
    plugin: shmem
    matrix: {test: rma, op: [add, cas], type: u64, pattern: [same, adjacent]}
