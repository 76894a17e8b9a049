apiVersion: 1
providers:
  - name: atomburn
    type: file
    folder: atomburn
    options:
      path: /var/lib/grafana/dashboards/atomburn
