# Kafka, the three services, Prometheus and Grafana on one machine, published on loopback only.
# docs/deployment.md has the two commands that start it.
name: segue

x-segue: &segue
  image: segue
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  depends_on:
    kafka: {condition: service_healthy}
  volumes:
    - ./segue.yaml:/etc/segue/segue.yaml:ro
  environment:
    SEGUE_AUTH_ADMIN_TOKENS: ${SEGUE_TOKEN:?set it in docker/.env}
    SEGUE_AUTH_READ_TOKENS: ${SEGUE_READ_TOKEN:?set it in docker/.env}

services:
  consumer:
    <<: *segue
    command: [consumer, --config, /etc/segue/segue.yaml]

  manager:
    <<: *segue
    command: [manager, --config, /etc/segue/segue.yaml]

  scorer:
    <<: *segue
    build: {context: .., dockerfile: docker/Dockerfile}
    pull_policy: build
    command: [scorer, --config, /etc/segue/segue.yaml]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes:
      - kafka:/var/lib/kafka/data
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      retries: 10

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    secrets: [read_token]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../deploy/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in docker/.env}
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/segue.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/segue.yaml:ro
      - ../deploy/monitoring/dashboards:/etc/segue/dashboards:ro

secrets:
  read_token: {environment: SEGUE_READ_TOKEN}

volumes:
  kafka:
  prometheus:
