global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: ensemblist
    # Where the service has a key, add: authorization: { credentials_file: PATH }
    static_configs:
      - targets: ["serve:8000"]
