apiVersion: 1
datasources:
  - name: atomburn
    uid: atomburn-prometheus # The alerts name it.
    type: prometheus
    access: proxy
    url: http://localhost:9090
