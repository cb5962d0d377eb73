apiVersion: 1
providers:
  - name: firstcopy
    type: file
    options:
      path: /etc/grafana/dashboards
