# shellcheck shell=bash
# After index.sh: adds the new files that are not litter, and packs the resulting tree.
git ls-files -z --others --exclude-standard --exclude-from="$IO/litter" > "$IO/new"

# A file that the implementer named is wanted, even where it looks like litter.
if [ -s "$IO/wanted" ]; then
  while IFS= read -r -d '' path; do
    if [ -f "$path" ]; then printf '%s\0' "$path"; fi
  done < "$IO/wanted" | xargs -0 -r git --literal-pathspecs ls-files -z --others --exclude-standard -- >> "$IO/new"
fi

# A path that ends in a slash is a nested repository.
if [ -s "$IO/new" ]; then sed -z '\|/$|d' "$IO/new" | git update-index -z --add --replace --stdin; fi
git write-tree > "$IO/snapshot"
find "$GIT_DIR/objects" -regex ".*/objects/[0-9a-f][0-9a-f]/[0-9a-f]+" -type f -printf '%P\n' | tr -d / | git pack-objects --quiet --stdout > "$IO/pack"
