# shellcheck shell=bash disable=SC2154
# After repository.sh and caches.sh: lays the commit over the work tree, which is empty or holds a checkout that only the base has touched.
forget_test_results
if [ ! -e .git ]; then
  make_repository
  git -c checkout.workers=0 reset --quiet --hard "$commit"
  git ls-files -z | date_files '1 hour ago'
elif [ -s "$IO/clean" ]; then
  git reset --quiet --hard "$commit"
  git clean --quiet -ffdx
  forget_own
else
  # Only the files that differ are written, so build tools see exactly those as new.
  git read-tree --reset -u HEAD "$commit"
  # Cargo can be trusted with edits to ordinary Rust files. It would miss a new one in a folder that a macro lists.
  git diff-tree -r --name-status HEAD "$commit" > "$IO/changed"
  if grep -qvE '^M.*\.rs$' "$IO/changed" || grep -qE '[[:space:]/]build(\.rs$|/)' "$IO/changed"; then
    forget_own build .fingerprint
  fi
  git update-ref HEAD "$commit"
fi
