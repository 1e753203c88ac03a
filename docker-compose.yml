# cp .env.example .env, fill it in, then: docker compose up -d --wait --scale worker=3
# See docs/deployment.md.
name: hookonce

x-database: &database
  HOOKONCE_DATABASE_URL: postgres://hookonce:${POSTGRES_PASSWORD:?set it in .env, as .env.example shows}@postgres:5432/hookonce?sslmode=disable
x-nats: &nats
  HOOKONCE_NATS_URL: nats://${NATS_TOKEN:?set it in .env, as .env.example shows}@nats:4222

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 4s
  retries: 3
  start_period: 1m

x-service: &service
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - type: bind
      source: ${CONFIG_FILE:-./deploy/compose/hookonce.yaml}
      target: /etc/hookonce/hookonce.yaml
      read_only: true
      bind: {create_host_path: false}
  healthcheck:
    <<: *healthcheck
    test: [CMD, hookonce, health]
  depends_on:
    postgres: {condition: service_healthy}
    nats: {condition: service_started}

services:
  receiver:
    <<: *service
    command: [receiver]
    environment:
      <<: [*database, *nats]
      # For the example config.
      STRIPE_SECRET: ${STRIPE_SECRET:?set it in .env, as .env.example shows}
    env_file: [{path: receiver.env, required: false}]
    ports: ["${RECEIVER_PORT:-8080}:8080"]
    stop_grace_period: 30s

  worker:
    <<: *service
    command: [worker]
    environment:
      <<: [*database, *nats]
      # For the example config.
      EXAMPLE_DATABASE_URL: postgres://hookonce:${POSTGRES_PASSWORD:?set it in .env, as .env.example shows}@postgres:5432/example?sslmode=disable
    env_file: [{path: worker.env, required: false}]
    # A worker that is killed in the middle of an attempt leaves it uncertain.
    stop_grace_period: ${WORKER_GRACE_PERIOD:-45s}

  # Not published. To open it: docker compose run --rm --publish 127.0.0.1:8081:8081 console
  console:
    <<: *service
    command: [hookonce, console]
    environment:
      <<: *database
      HOOKONCE_CONSOLE_LISTEN: ":8081"
      # For the example config.
      CONSOLE_TOKEN: ${CONSOLE_TOKEN:?set it in .env, as .env.example shows}
    env_file: [{path: console.env, required: false}]
    healthcheck:
      <<: *healthcheck
      test: [CMD, hookonce, health, --live, "--admin-listen=:8081"]
    depends_on:
      postgres: {condition: service_healthy}
    stop_grace_period: 30s

  postgres:
    image: postgres:18
    restart: unless-stopped
    # Failed statements and the details of their errors quote payloads, so they stay out of the log.
    command: [postgres, -c, max_connections=300, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: hookonce
      POSTGRES_DB: hookonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as .env.example shows}
    volumes:
      - postgres:/var/lib/postgresql
      - ./deploy/compose/example.sql:/docker-entrypoint-initdb.d/example.sql:ro
    shm_size: 256mb
    healthcheck:
      <<: *healthcheck
      # Over TCP, which opens only once the first start's scripts have run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, hookonce]
    stop_grace_period: 1m

  nats:
    image: nats:2.15-alpine
    restart: unless-stopped
    command:
      - nats-server
      - --jetstream
      - --store_dir=/data
      - --port=4222
      - --http_port=8222
      - --auth=${NATS_TOKEN:?set it in .env, as .env.example shows}
    volumes: ["nats:/data"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]

volumes:
  postgres:
  nats:
