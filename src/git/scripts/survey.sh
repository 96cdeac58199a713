# shellcheck shell=bash
# After index.sh and submodules.sh: lists how the work tree differs from the tree that it started as.
git diff-index -z --cached --no-renames "$(< "$IO/tree")" > "$IO/edited"
{
  git ls-files -z --others --exclude-standard --directory --no-empty-directory
  changed_in_submodules --directory --no-empty-directory
} > "$IO/untracked"
# A folder that merely has ignored files in it is listed too, and is not ignored itself.
git ls-files -z --others --ignored --exclude-standard --directory > "$IO/listed"
if [ -s "$IO/listed" ]; then
  sed -z 's|/$||; s|^|./|' "$IO/listed" | { git check-ignore -z --no-index --stdin || true; } | sed -z 's|^\./||'
fi > "$IO/ignored"
