# `docker compose up` trains the demo and serves it at http://127.0.0.1:8000.
# `--profile monitoring` adds Prometheus (9090) and Grafana (3000).
name: ensemblist

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  train:
    <<: *confined
    build: { context: ., target: training }
    command: [demo, --no-serve]
    volumes: ["models:/models"]

  serve:
    <<: *confined
    build: { context: ., target: serving }
    depends_on:
      train: { condition: service_completed_successfully }
    environment:
      # Safe only because the port is published on loopback. Anywhere else, set a key instead.
      ENSEMBLIST_ALLOW_ANONYMOUS: "1"
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["models:/models:ro"]
    read_only: true
    tmpfs: [/tmp]
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro"]

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      # Anyone on this machine may look, and there is no admin with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/ensemblist.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/dashboards/ensemblist.json:ro

volumes:
  models:
