# shellcheck shell=bash
cosmic_ray=$(locate cosmic-ray)
# Its filters are beside it, even where only it was linked onto PATH.
beside=$(dirname "$(readlink -f "$cosmic_ray")")
[ -x "$beside/cr-filter-lines" ] || exit 127
rm -f "$MUTATION_DIR/session" "$MUTATION_DIR/draft"

# Python tells a stale cache by size and whole seconds, in which a mutant need not differ from its original.
xargs -0 rm -rf -- < "$MUTATION_DIR/caches"
export PYTHONDONTWRITEBYTECODE=1

SECONDS=0
if ! bash "$MUTATION_DIR/test.sh"; then
  echo "The tests fail without any mutant."
  exit 1
fi
sed -i "/^\[cosmic-ray\]$/a timeout = $((10 + 5 * SECONDS))" "$MUTATION_DIR/settings.toml"

"$cosmic_ray" init "$MUTATION_DIR/settings.toml" "$MUTATION_DIR/draft"
"$beside/cr-filter-lines" --config "$MUTATION_DIR/filters.toml" "$MUTATION_DIR/draft"
"$beside/cr-filter-operators" "$MUTATION_DIR/draft" "$MUTATION_DIR/filters.toml"
# Only now are the pending mutants those that would be tried.
mv "$MUTATION_DIR/draft" "$MUTATION_DIR/session"
"$cosmic_ray" exec "$MUTATION_DIR/settings.toml" "$MUTATION_DIR/session"
