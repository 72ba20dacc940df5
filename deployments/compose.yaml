# hmmd with Prometheus and Grafana, all published on loopback only. docs/running.md shows how to start it.
name: hmmd

services:
  hmmd: &hmmd
    build: ..
    environment: &environment
      HMMD_API_KEYS: ${HMMD_API_KEYS:?set it to NAME:SECRET},prometheus:${SCRAPE_SECRET:?set it to a secret for Prometheus}
      HMMD_GRACE: 20s
    stop_grace_period: 25s
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]
    mem_limit: 4g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  # The profile "replicas" adds replicas that share a database, behind one port: see docs/replicas.md.
  replica:
    <<: *hmmd
    profiles: [replicas]
    environment:
      <<: *environment
      HMMD_DATABASE_URL: postgres://hmmd@postgres/hmmd?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
    ports: []
    volumes: []
    deploy:
      replicas: 2
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    profiles: [replicas]
    environment:
      POSTGRES_USER: hmmd
      # Compose would demand a required variable even without the profile. The image refuses an empty password.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hmmd]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

  balancer:
    image: caddy:2
    profiles: [replicas]
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["./caddy:/etc/caddy:ro"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    secrets: [scrape_secret]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to a password for the admin of Grafana}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/hmmd.json
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]
    restart: unless-stopped

secrets:
  scrape_secret:
    environment: SCRAPE_SECRET

volumes:
  data:
  postgres:
  prometheus:
  grafana:
