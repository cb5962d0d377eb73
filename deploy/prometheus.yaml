global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: firstcopy
    static_configs:
      - targets: ["replica-a:9464", "replica-b:9464"]
        labels: {namespace: compose}
