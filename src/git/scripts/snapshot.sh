# shellcheck shell=bash disable=SC2154
# After index.sh and submodules.sh: adds the new files that are not litter, and packs the resulting tree.
# Git lists paths in the order that comm needs.
others() { git ls-files -z --others "$@"; }

# The implementer's own index tells what it has added by force, or moved with git. It is only read as a list.
: > "$IO/staged_entries"
if [ -f .git/index ]; then
  for part in .git/sharedindex.*; do
    if [ -f "$part" ] && [ ! -L "$part" ]; then cp -t "$GIT_DIR" "$part"; fi
  done
  GIT_INDEX_FILE="$PWD/.git/index" git ls-files -z --stage > "$IO/staged_entries" 2> /dev/null || true
fi
cut -z -f 2- "$IO/staged_entries" | sort -zu > "$IO/staged"

# A submodule is removed once its entry in .gitmodules and its repository are both gone.
declared() { { git config --no-includes -z "$@" --get-regexp '^submodule\..*\.path$' 2> /dev/null || true; } | sed -z 's/^[^\n]*\n//' | sort -z; }
if git cat-file -e "$start:.gitmodules" 2> /dev/null; then
  comm -z23 <(declared --blob "$start:.gitmodules") <(declared --blob :.gitmodules) |
    comm -z12 - <(git ls-files -z --stage | links | cut -z -d ' ' -f 2- | sort -z) | while IFS= read -r -d '' path; do
    if [ ! -e "$path/.git" ]; then git update-index --force-remove -- "$path"; fi
  done
fi

# A virtual environment or a cache may have any name, and is known by a file at its top.
others --exclude-from="$IO/litter" > "$IO/candidates"
if [ -s "$IO/candidates" ]; then
  {
    sed -zn 's,/\(pyvenv\.cfg\|CACHEDIR\.TAG\|conda-meta/history\)$,,p' "$IO/candidates" | while IFS= read -r -d '' path; do
      if [ -z "$(git --literal-pathspecs ls-files -- "$path")" ]; then printf '%s\0' "$path"; fi
    done
    sed -z 's|^|./|' "$IO/candidates" | xargs -0 -r sh -c 'find "$@" -maxdepth 0 -type l -printf "%p\0"' sh | while IFS= read -r -d '' path; do
      if [ -f "$path/pyvenv.cfg" ]; then printf '%s\0' "${path#./}"; fi
    done
  } | sed -z '/\n/d; s/[][\\*? ]/\\&/g; s|^|/|' | tr '\0' '\n' > "$IO/environments"
fi
if [ -s "$IO/environments" ]; then
  tee -a "$IO/litter" < "$IO/environments" >> "$IO/always"
  others --exclude-from="$IO/litter" > "$IO/candidates"
fi

if [ -s "$IO/candidates" ]; then
  # Not in one call, where a `!` in .gitignore would let litter in.
  others --exclude-standard | sort -zu - "$IO/staged" "$IO/wanted" | comm -z12 - "$IO/candidates"
fi > "$IO/new"

# A file that the implementer named is wanted, even where it looks like litter. A link or a folder of litter never is.
if [ -s "$IO/wanted" ]; then
  while IFS= read -r -d '' path; do
    if [ -f "$path" ] && [ ! -L "$path" ]; then printf '%s\0' "$path"; fi
  done < "$IO/wanted" | xargs -0 -r git --literal-pathspecs ls-files -z --others -- >> "$IO/new"
fi

# A path that ends in a slash is a nested repository.
if [ -s "$IO/new" ]; then sed -z '\|/$|d' "$IO/new" | small_enough | git update-index -z --add --replace --stdin; fi
git write-tree > "$IO/snapshot"
for object in "$GIT_DIR"/objects/??/*; do
  if [ -f "$object" ]; then object=${object#"$GIT_DIR"/objects/} && echo "${object/\//}"; fi
done > "$IO/objects"
git pack-objects --quiet --stdout < "$IO/objects" > "$IO/pack"
