# shellcheck shell=bash
# Works in place, so that it builds on what set-up compiled.
command -v cargo-mutants > /dev/null || exit 127
rm -rf "$MUTATION_DIR/out"
mapfile -d '' arguments < "$MUTATION_DIR/arguments"
status=0
cargo mutants --in-place --workspace --colors=never --annotations=none --output "$MUTATION_DIR/out" \
  --config "$MUTATION_DIR/settings.toml" --in-diff "$MUTATION_DIR/changes.diff" "${arguments[@]}" || status=$?
# 2 stands for survivors, and 3 for mutants that ran out of time.
[[ $status == [23] && -f $MUTATION_DIR/out/mutants.out/outcomes.json ]] || exit "$status"
