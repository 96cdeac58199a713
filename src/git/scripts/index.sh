# shellcheck shell=bash
# Brings the tracked files of the tree in $IO/tree into an index of our own.
# The work tree's own .git is never read, and these commands start no hook or filter.
start=$(cat "$IO/tree")
git init --quiet --template= --bare "$IO/git"
export GIT_DIR="$IO/git" GIT_WORK_TREE="$PWD"
echo "$OBJECTS" > "$GIT_DIR/objects/info/alternates"

git read-tree "$start"
# A file from Git LFS that is as it was laid down stands for its pointer.
while IFS= read -r -d '' id && IFS= read -r -d '' path; do
  if [ -f "$path" ] && [ ! -L "$path" ] && cmp -s -- "$path" "$OBJECTS/lfs/$id"; then printf '%s\0' "$path"; fi
done < "$IO/large_files" | git update-index -z --assume-unchanged --stdin
git update-index -q --ignore-submodules --refresh || true
git diff-files -z --name-only --ignore-submodules --diff-filter=D > "$IO/deleted"
git diff-files -z --name-only --ignore-submodules --diff-filter=d > "$IO/modified"
git update-index -z --force-remove --stdin < "$IO/deleted"
# A file that became a nested repository is listed as modified, and has to go.
git update-index -z --remove --stdin < "$IO/modified"
