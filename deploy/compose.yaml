# A trial on one machine: docker compose -f deploy/compose.yaml up --build
# Nothing here has a real password, so ports are published on loopback only.
name: firstcopy

x-image: &image
  build: {context: .., dockerfile: deploy/Dockerfile}
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped
  environment: &settings
    FIRSTCOPY_BOOTSTRAP_SERVERS: kafka:19092
    FIRSTCOPY_INPUT: news
  depends_on:
    topic: {condition: service_completed_successfully}

x-replica: &replica
  <<: *image
  tmpfs: [/tmp]
  mem_limit: 1536m
  stop_grace_period: 1m

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 15s
      timeout: 30s
      retries: 10

  topic:
    image: apache/kafka:4.4.0
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic news --partitions 3
    depends_on:
      kafka: {condition: service_healthy}

  # Whichever is ready first becomes the owner. Stop it, and the other takes over.
  replica-a:
    <<: *replica
    volumes: [replica-a:/var/lib/firstcopy]

  replica-b:
    <<: *replica
    volumes: [replica-b:/var/lib/firstcopy]

  review:
    <<: *image
    command: [review, --listen, "0.0.0.0:9466"]
    ports: ["127.0.0.1:9466:9466"]
    environment:
      <<: *settings
      FIRSTCOPY_REVIEW_TOKEN: ${FIRSTCOPY_REVIEW_TOKEN:-only-for-this-trial}
    tmpfs: [/tmp]
    mem_limit: 1g
    volumes: [review:/var/lib/firstcopy]

  feed:
    <<: *image
    init: true
    entrypoint: [python, /feed.py]
    volumes: [./feed.py:/feed.py:ro]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/firstcopy/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/firstcopy.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/firstcopy.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/firstcopy.yaml:ro
      - ../helm/firstcopy/files/dashboard.json:/etc/grafana/dashboards/firstcopy.json:ro

volumes:
  kafka:
  replica-a:
  replica-b:
  review:
