global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: hmmd # the alerts and the dashboard select on this name
    authorization:
      credentials_file: /run/secrets/scrape_secret
    static_configs:
      - targets: ["hmmd:8080"]
    dns_sd_configs: # finds nothing without the profile "replicas"
      - {names: [replica], type: A, port: 8080}
