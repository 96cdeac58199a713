# A server and workers, on PostgreSQL. Use it instead of compose.yml, not on top of it. See docs/deploy.md.
#   docker compose --file deploy/compose.postgres.yml up --scale worker=4
name: agent-build

x-node: &node
  image: agent-build
  # Those with no value come from the shell, or else from .env beside this file, which may hold any other variable too.
  environment:
    ANTHROPIC_API_KEY:
    ANTHROPIC_AUTH_TOKEN:
    OPENAI_API_KEY:
    AGENT_BUILD_PUBLIC_URL:
    AGENT_BUILD_DATABASE_URL: postgres://agent-build:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/agent-build
  env_file: [{path: .env, required: false}]
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges=true
    # The sandbox needs these three: to make namespaces, to mount, and to get a fresh /proc.
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined
  restart: unless-stopped
  # Handing builds back takes up to 25 s.
  stop_grace_period: 35s

services:
  server:
    <<: *node
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [PACKAGES]
    # It speaks plain HTTP, so only this machine and its reverse proxy may reach it.
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - data:/var/lib/agent-build
      - secrets:/var/lib/agent-build/secrets
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:3000/readyz"]
      start_period: 1m
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *node
    pull_policy: never
    command: [worker]
    scale: 2
    volumes:
      # It has no name, so each worker gets its own.
      - /var/lib/agent-build
      - secrets:/var/lib/agent-build/secrets:ro
    depends_on:
      postgres: {condition: service_healthy}
      server: {condition: service_started}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: agent-build
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first fills the volume answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=agent-build]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

volumes:
  data:
  secrets:
  postgres:
