# Dreamkin in one container, on its own encrypted database. docs/running.md says what goes in .env, then:
#   docker compose -f docker-compose.single.yml up -d

services:
  dreamkin:
    build: .
    env_file: .env
    environment:
      TZ: ${TZ:-UTC}
      DREAMKIN_MONITORING__PORT: "9464" # for the health check; the port is not published
    extra_hosts:
      - host.docker.internal:host-gateway # the way to a model on this machine
    volumes:
      - config:/dreamkin # holds the key, so it is a volume apart from the data
      - data:/dreamkin/data
      - models:/home/dreamkin/.cache
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
      interval: 15s
      timeout: 10s
      retries: 4
      start_period: 5m # the first start downloads the embedder
    stop_grace_period: 30s
    restart: unless-stopped

volumes: # named as they were for `docker run`, so that an installation can change over
  config: { name: dreamkin-config }
  data: { name: dreamkin-data }
  models: { name: dreamkin-models }
