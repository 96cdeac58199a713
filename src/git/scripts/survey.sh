# shellcheck shell=bash
# After index.sh: lists how the work tree differs from the tree that it started as.
git diff-index -z --cached --no-renames "$(< "$IO/tree")" > "$IO/edited"
git ls-files -z --others --exclude-standard --directory --no-empty-directory > "$IO/untracked"
