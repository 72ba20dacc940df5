apiVersion: 1
providers:
  - name: hmmd
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
