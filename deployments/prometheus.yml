# Scrapes one hmmd at its default address: prometheus --config.file=deployments/prometheus.yml
scrape_configs:
  - job_name: hmmd
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:8080"]
