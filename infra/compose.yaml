# The site's site.toml needs:
#   [policy]
#   dask = "tcp://dask-scheduler:8786"
#   postgres = "CORROCAST_POSTGRES"
name: corrocast

# The service `prefect` builds the image, and the others wait for it.
x-corrocast: &corrocast
  image: corrocast
  pull_policy: never
  init: true
  restart: unless-stopped

x-prefect-client: &prefect-client
  DO_NOT_TRACK: "1"
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?choose a password for Prefect}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: corrocast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password of letters and digits}
    configs:
      - source: databases
        target: /docker-entrypoint-initdb.d/databases.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, corrocast]
      interval: 5s
      retries: 20

  prefect:
    <<: *corrocast
    build:
      context: ..
      dockerfile: infra/Dockerfile
    pull_policy: build
    command: [prefect, server, start, --host, 0.0.0.0]
    environment:
      DO_NOT_TRACK: "1"
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://corrocast:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/corrocast/prefect-ui
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 4200))"]
      interval: 5s
      retries: 40

  # Dask has no authentication, so none of its ports is published.
  dask-scheduler:
    <<: *corrocast
    command: [dask, scheduler, --no-dashboard]
    depends_on: [prefect]

  dask-worker:
    <<: *corrocast
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --no-dashboard]
    environment: *prefect-client
    deploy:
      replicas: 2
    depends_on: [dask-scheduler]

  corrocast:
    <<: *corrocast
    environment:
      <<: *prefect-client
      CORROCAST_API_KEY: ${CORROCAST_API_KEY:?choose a key for the service}
      CORROCAST_POSTGRES: postgresql://corrocast:${POSTGRES_PASSWORD}@postgres/corrocast
    volumes:
      - ${CORROCAST_SITE:?name the folder of the site}:/site
    ports:
      - 127.0.0.1:3000:3000
    stop_grace_period: 1m
    depends_on:
      prefect: { condition: service_healthy }
      dask-worker: { condition: service_started }

configs:
  databases:
    content: CREATE DATABASE prefect;

volumes:
  postgres:
