# shellcheck shell=bash disable=SC2154
# After repository.sh and caches.sh: turns an older base after its set-up into a fresh checkout of the commit.
# Nothing of the older one stays but its caches.
caches .. > "$IO/caches"
aside=$(mktemp -d ../aside-XXXXXX)
count=0
while IFS= read -r -d '' path; do mv -- "../$path" "$aside/$((count += 1))"; done < "$IO/caches"

chmod -R u+rwX ../home
find .. ../home -mindepth 1 -maxdepth 1 ! -path ../repo ! -path ../home ! -path "$aside" -exec rm -rf -- {} +
rm -rf .git
make_repository
mv "$IO/index" .git/index
# What the commit changes, and what set-up has edited, which takes another look at every file.
{
  git update-index --refresh > /dev/null || git diff-files -z --name-only
  git diff-index -z --cached --name-only --no-renames "$commit"
} > "$IO/written"
# Files that have not changed would keep the line ends of the old rules.
if grep -qzE '(^|/)\.gitattributes$' "$IO/written"; then exit 1; fi
git reset --quiet --hard "$commit"
git clean --quiet -ffdx

when='1 hour ago'
if ((count)); then
  count=0
  while IFS= read -r -d '' path; do
    count=$((count + 1))
    # The commit may have files of its own there by now, or a link.
    if [ "$(realpath -m -- "../$path")" = "${PWD%/*}/$path" ] && [ ! -e "../$path" ]; then
      mkdir -p -- "../${path%/*}"
      mv -- "$aside/$count" "../$path"
    fi
  done < "$IO/caches"
  forget_own build .fingerprint
  forget_test_results
  # What has changed must be newer than every cache.
  filled=$(< "$IO/filled")
  when=@$((filled + 1))
  while ((EPOCHSECONDS < filled + 2)); do sleep 0.1; done
fi
chmod -R u+rwX "$aside"
rm -rf "$aside"
date_files "$when" < "$IO/written"
