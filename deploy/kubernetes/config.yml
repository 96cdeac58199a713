# The operator's settings: see docs/configuration.md. Secrets belong in the Secret `environment`.
log_format: json
# Keep concurrency times memory_mb under the pods' memory limit, at which Kubernetes kills the whole container.
concurrency: 2
sandbox:
  memory_mb: 4096
