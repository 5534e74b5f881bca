# Dreamkin spread over several processes and servers; most people want docker-compose.single.yml.
# docs/running.md says what goes in .env, then:
#   docker compose up -d
# PostgreSQL, Redis and Qdrant do not encrypt what they store: keep Docker's volumes on an encrypted disk.

x-dreamkin: &dreamkin
  build: .
  env_file: .env
  environment:
    TZ: ${TZ:-UTC}
    DREAMKIN_DATABASE__URL: postgresql://dreamkin:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/dreamkin
    DREAMKIN_WORK__REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    DREAMKIN_QDRANT__URL: http://qdrant:6333
    DREAMKIN_QDRANT__API_KEY: ${QDRANT_API_KEY:?set it in .env}
    DREAMKIN_MONITORING__HOST: 0.0.0.0 # for a Prometheus on this network; the port is not published
    DREAMKIN_MONITORING__PORT: "9464"
    DREAMKIN_MONITORING__LOG_FORMAT: json
  extra_hosts:
    - host.docker.internal:host-gateway # the way to a model on this machine
  healthcheck:
    test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
    interval: 15s
    timeout: 10s
    retries: 4
    start_period: 5m # the first start downloads the embedder
  stop_grace_period: 30s
  restart: unless-stopped

# Docker fails when several containers fill one new volume at once. So the scheduler fills them, and these wait.
x-follower: &follower
  <<: *dreamkin
  volumes:
    - { type: volume, source: config, target: /dreamkin, volume: { nocopy: true } }
    - { type: volume, source: data, target: /dreamkin/data, volume: { nocopy: true } }
    - { type: volume, source: models, target: /home/dreamkin/.cache, volume: { nocopy: true } }
  depends_on:
    scheduler: { condition: service_healthy }

x-often: &often
  interval: 5s
  timeout: 5s
  retries: 12

services:
  gateway:
    <<: *follower
    command: [run, --role, gateway]

  scheduler:
    <<: *dreamkin
    command: [run, --role, scheduler]
    volumes:
      - config:/dreamkin # holds the key, so it is a volume apart from the data
      - data:/dreamkin/data
      - models:/home/dreamkin/.cache
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      qdrant: { condition: service_started } # recall goes on without it

  worker:
    <<: *follower
    command: [run, --role, worker]
    deploy:
      replicas: ${WORKERS:-2}

  postgres:
    image: postgres:17.8-bookworm
    # A fuller error in the server's log could quote what someone said.
    # Each process may want 50 connections: this covers WORKERS=4, and a command run beside them.
    command: [postgres, -c, max_connections=400, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: dreamkin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      <<: *often
      # By TCP, since the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dreamkin]
    restart: unless-stopped

  redis:
    image: redis:7.4.7-alpine
    # It holds nothing worth keeping, and for ten minutes who was given a crisis line, which must reach no disk.
    command: [redis-server, --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - redis:/data
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1.16.3
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it in .env}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage
    ulimits:
      nofile: 65535 # every collection keeps many files open
    healthcheck:
      <<: *often
      # The image has no HTTP client, and /readyz needs no key.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/6333 && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200'"]
    restart: unless-stopped

volumes:
  config:
  data:
  models:
  postgres:
  redis:
  qdrant:
