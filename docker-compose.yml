# Put the model and the platform tokens in .env beside this file (see docs/running.md), then:
#   docker compose up -d
services:
  bot:
    build: .
    env_file:
      - path: .env
        required: false
    environment:
      DREAMKIN_QDRANT__URL: http://qdrant:6333
    volumes:
      - config:/dreamkin # holds the key, so it is a volume apart from the data
      - data:/dreamkin/data
      - models:/home/dreamkin/.cache
    depends_on: [qdrant]
    # Discord resets a token after 1,000 logins in a day, so a crash must not loop for ever.
    restart: on-failure:10

  qdrant:
    image: qdrant/qdrant:v1.16.3
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage # Qdrant does not encrypt its vectors: keep this on an encrypted disk
    restart: unless-stopped

volumes:
  config:
  data:
  models:
  qdrant:
