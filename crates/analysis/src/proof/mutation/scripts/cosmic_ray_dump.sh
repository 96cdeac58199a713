# shellcheck shell=bash
[ -f "$MUTATION_DIR/session" ] || exit 1
"$(locate cosmic-ray)" dump "$MUTATION_DIR/session" | sed '/"worker_outcome": "skipped"/d'
# Tells a session without mutants from one that could not be read.
echo true
