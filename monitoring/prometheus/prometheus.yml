# An example. Each node needs `listen: 0.0.0.0:19400` in its config to be reached from here.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [atomburn.rules.yml]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["localhost:9093"]
scrape_configs:
  # The alerts and the dashboard rely on this job's name.
  - job_name: atomburn
    static_configs:
      - targets: ["node01:19400", "node02:19400"]
  # For temperature and ECC: NVIDIA's exporter is on port 9400, and AMD's on 5000. Use the same
  # host names as above.
  - job_name: gpu
    static_configs:
      - targets: ["node01:9400", "node02:9400"]
