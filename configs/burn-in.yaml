# 72 hours of everything that one machine has. The service starts with this schedule.
duration: 72h
# listen: 0.0.0.0:19400    # To be scraped from another machine.
# expect: {gpu: 8, nic: 8, gpu_peers: 7}    # Without this, a part that never shows up is not missed.

x-gpu: &gpu {plugin: gpu, optional: true, turn: 5m}
x-rdma: &rdma {plugin: rdma, optional: true}

workloads:
  - name: cpu
    plugin: cpu
    turn: 5m

  - name: gpu
    <<: *gpu
  - name: gpu-scopes
    <<: *gpu
    matrix: {scope: [block, device], memory: [device, shared], kernels: 2, limit: large}
  - name: gpu-host-memory # Slow for the GPU, and it takes a socket too.
    <<: *gpu
    turn: 1m
    every: 1h
    matrix:
      memory: [pinned, registered, managed]
      agents: [gpu, host+gpu]
      pattern: [same, scattered, wide]
      limit: large
  - name: gpu-peers
    <<: *gpu
    turn: 1m
    matrix: {agents: [peers, host+peers], pattern: [same, scattered, wide], limit: large}
  - name: gpu-fixed # Known answers, and the compiler.
    <<: *gpu
    every: 1h
    matrix: {test: [edges, compile], scope: [block, device, system], memory: [device, shared]}

  - name: rdma
    <<: *rdma
  - name: rdma-replies
    <<: *rdma
    matrix: {op: [add, xor, cas], inline_reply: [0, 32, 64], pattern: [same, adjacent], senders: [4, 16]}
  - name: rdma-with-host
    <<: *rdma
    matrix: {agents: host+nic, op: [add, cas], type: u64}

  - name: shmem-copies
    plugin: shmem
    turn: 30s
    matrix: {test: [put, get]}
  - name: shmem-atomics
    plugin: shmem
    turn: 30s
    matrix:
      test: [atomics, rma]
      ranks: all
      op: [add, min, max, and, or, xor, exchange, cas]
      type: [u32, i64, f64]
      pattern: [same, adjacent, scattered, wide]
