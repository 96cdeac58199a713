# One node, on SQLite. See docs/deploy.md.
#   docker compose --file deploy/compose.yml up
name: agent-build

services:
  server:
    image: agent-build
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [PACKAGES]
    # From the shell, or else from .env beside this file, which may hold any other variable too.
    environment: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, OPENAI_API_KEY, AGENT_BUILD_PUBLIC_URL]
    env_file: [{path: .env, required: false}]
    # It speaks plain HTTP, so only this machine and its reverse proxy may reach it.
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - data:/var/lib/agent-build
      - secrets:/var/lib/agent-build/secrets
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges=true
      # The sandbox needs these three: to make namespaces, to mount, and to get a fresh /proc.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:3000/readyz"]
      start_period: 1m
    restart: unless-stopped
    # Handing builds back takes up to 25 s.
    stop_grace_period: 35s

volumes:
  data:
  secrets:
