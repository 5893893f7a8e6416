global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: segue
    authorization:
      credentials_file: /run/secrets/read_token
    static_configs:
      - targets: ["consumer:8080", "manager:8080", "scorer:8080"]
