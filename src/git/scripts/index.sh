# shellcheck shell=bash
# Brings the tracked files of the tree in $IO/tree into an index of our own.
# The work tree's own .git is never read, and these commands start no hook or filter.
start=$(< "$IO/tree")
git init --quiet --template= --bare "$IO/git"
export GIT_DIR="$IO/git" GIT_WORK_TREE="$PWD"
echo "$OBJECTS" > "$GIT_DIR/objects/info/alternates"

git read-tree "$start"
# A file from Git LFS that is as it was laid down stands for its pointer.
if [ -s "$IO/large_files" ]; then
  while IFS= read -r -d '' id && IFS= read -r -d '' path; do
    if [ -f "$path" ] && [ ! -L "$path" ] && cmp -s -- "$path" "$OBJECTS/lfs/$id"; then printf '%s\0' "$path"; fi
  done < "$IO/large_files" | git update-index -z --assume-unchanged --stdin
fi
git update-index -q --ignore-submodules --refresh || true
git diff-files -z --name-only --ignore-submodules --diff-filter=D > "$IO/deleted"
git diff-files -z --name-only --ignore-submodules --diff-filter=d > "$IO/modified"
if [ -s "$IO/deleted" ]; then git update-index -z --force-remove --stdin < "$IO/deleted"; fi
# A file that became a nested repository is listed as modified, and has to go.
if [ -s "$IO/modified" ]; then git update-index -z --remove --stdin < "$IO/modified"; fi
