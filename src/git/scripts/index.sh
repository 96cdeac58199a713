# shellcheck shell=bash
# Brings the tracked files of the tree in $IO/tree into an index of our own.
# The work tree's own .git is never read, and these commands start no hook or filter.
start=$(< "$IO/tree")
export GIT_DIR="$IO/git" GIT_WORK_TREE="$PWD"
echo "$OBJECTS" > "$GIT_DIR/objects/info/alternates"

# Times can be set back, but whatever was written in an overlay is in its upper part. The rest is as the index has it,
# or went with its folder. Listing the folders tells which, and costs far less than a look at each file.
spare_unwritten() {
  find "$WRITTEN/repo" -name .git -prune -o ! -type d -printf '%P\0' | git update-index -z --force-remove --stdin &&
    comm -z12 <(git ls-files -z) <(GIT_INDEX_FILE="$IO/none" git ls-files -z --others --exclude-standard) > "$IO/unwritten" &&
    git update-index -z --assume-unchanged --stdin < "$IO/unwritten" &&
    # Preloading would look at them all the same.
    printf '[core]\npreloadIndex = false\n' >> "$GIT_DIR/config"
}

# small_enough: passes the paths on standard input on. A file that has grown past the size in $IO/largest, if there is
# one, goes to $IO/oversized instead, so that it is never read or stored.
small_enough() {
  local entry path largest
  if [ ! -s "$IO/largest" ]; then exec cat; fi
  largest=$(< "$IO/largest")
  sed -z 's|^|./|' | xargs -0 -r stat --printf '%s %n\0' | while IFS= read -r -d '' entry; do
    path=${entry#* ./}
    if ((${entry%% *} <= largest)) || (($(git cat-file -s "$start:$path" 2> /dev/null || echo 0) > largest)); then
      printf '%s\0' "$path"
    else
      printf '%s\0' "$path" >> "$IO/oversized"
    fi
  done
}

if [ -f "$GIT_DIR/index" ] && [ -n "$WRITTEN" ]; then
  # This index is written many times and never kept, so it needs no checksum.
  printf '[index]\nskipHash = true\n' >> "$GIT_DIR/config"
  spare_unwritten || rm "$GIT_DIR/index"
fi
git read-tree --reset -i "$start"
# A file from Git LFS that is as it was laid down stands for its pointer.
if [ -s "$IO/large_files" ]; then
  while IFS= read -r -d '' id && IFS= read -r -d '' path; do
    if [ -f "$path" ] && [ ! -L "$path" ] && cmp -s -- "$path" "$OBJECTS/lfs/$id"; then printf '%s\0' "$path"; fi
  done < "$IO/large_files" | git update-index -z --assume-unchanged --stdin
fi
if ! git update-index --ignore-submodules --refresh > /dev/null; then
  git diff-files -z --name-status --ignore-submodules > "$IO/differences"
  while IFS= read -r -d '' status && IFS= read -r -d '' path; do
    if [ "$status" = D ]; then printf '%s\0' "$path" >&3; else printf '%s\0' "$path"; fi
  done < "$IO/differences" 3> "$IO/deleted" > "$IO/modified"
  if [ -s "$IO/deleted" ]; then git update-index -z --force-remove --stdin < "$IO/deleted"; fi
  # A file that became a nested repository is listed as modified, and has to go.
  if [ -s "$IO/modified" ]; then small_enough < "$IO/modified" | git update-index -z --remove --stdin; fi
fi
