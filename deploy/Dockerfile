# From the project's root:  docker build --file deploy/Dockerfile --tag agent-build .
#
# The sandbox needs user namespaces and a fresh /proc, which Docker's defaults forbid. Run the image with
#   --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
# It needs neither root, nor a capability, nor --privileged. See docs/deploy.md.

FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --locked --release && cp target/release/agent-build /usr/local/bin/

FROM node:24-trixie-slim

# Under /usr, which sandboxes see. The links lead to the native programs, which the tests drive too. npm passes over a
# failed download of those, so each is started once.
WORKDIR /usr/local/lib/agent-build
COPY deploy/agents/package.json deploy/agents/package-lock.json ./
RUN --mount=type=cache,target=/root/.npm \
    npm ci --ignore-scripts --no-audit --no-fund --include=dev --include=optional \
    && arch="$(node --print process.arch)" \
    && ln -s "$PWD/node_modules/@anthropic-ai/claude-code-linux-$arch/claude" /usr/local/bin/ \
    && ln -s "$PWD/node_modules/@openai/codex-linux-$arch/vendor/$(uname -m)-unknown-linux-musl/bin/codex" /usr/local/bin/ \
    && claude --version && codex --version

# This image's Yarn is in /opt, which sandboxes do not see. Corepack stands in for it.
RUN rm -rf /opt/yarn-* /usr/local/bin/yarn* && corepack enable

# `backup` needs PostgreSQL's client. PACKAGES are more of Debian's packages, such as "golang maven".
ARG PACKAGES=""
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      bubblewrap build-essential ca-certificates curl git netbase postgresql-client procps python3-pip python3-venv tini $PACKAGES \
    && rm -rf /var/lib/apt/lists/*

# Add other toolchains here, under /usr/local.

# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --user-group --create-home agent-build \
    && install -d -m 700 -o agent-build -g agent-build /var/lib/agent-build /var/lib/agent-build/secrets
COPY --from=build /usr/local/bin/agent-build /usr/local/bin/

# Every command then finds /etc/agent-build/config.yml, if there is one.
ENV XDG_CONFIG_HOME=/etc \
    AGENT_BUILD_DATA_DIR=/var/lib/agent-build \
    AGENT_BUILD_LISTEN=0.0.0.0:3000
USER 10001:10001
WORKDIR /home/agent-build
# The overlays of sandboxes cannot keep their changes on the container's own file system.
VOLUME /var/lib/agent-build
EXPOSE 3000
# tini reaps what a killed sandbox leaves, and passes SIGTERM to the service alone.
ENTRYPOINT ["tini", "--", "agent-build"]
CMD ["serve"]
