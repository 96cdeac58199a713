# shellcheck shell=bash disable=SC2034
# What checkout.sh, switch.sh and renew.sh share.
commit=$(< "$IO/commit")
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"; }

# With all that `git clone` would leave in .git, but for the objects, which are the mirror's.
make_repository() {
  git init --quiet --template= --initial-branch="$(< "$IO/branch")"
  mkdir -p .git/{hooks,info,refs/remotes/origin}
  : > .git/info/exclude
  echo "$OBJECTS" > .git/objects/info/alternates
  cp "$IO/packed-refs" .git/packed-refs
  if [ -s "$IO/shallow" ]; then cp "$IO/shallow" .git/shallow; fi
  git remote add -- origin "$(< "$IO/url")"
  echo "ref: refs/remotes/origin/$(< "$IO/default")" > .git/refs/remotes/origin/HEAD
}

# In a file, since variables would override the identity that a test gives its own repository.
give_identity() {
  mkdir -p ../home/.config/git
  printf '[user]\nname = agent\nemail = agent@localhost\n' > ../home/.config/git/config
}

# compare_with COMMIT: notes how the commit to be laid down differs from that one, which the work tree holds.
# Git would leave a deleted folder standing that has a cache in it, so those are removed here.
compare_with() {
  git diff-tree -r --name-status "$1" "$commit" > "$IO/changed"
  # Each program that starts costs more than most changes' lists do to read.
  if [[ $'\n'$(< "$IO/changed") == *$'\n'D* ]]; then
    git diff-tree -r -t -z --name-only --diff-filter=D "$1" "$commit" | xargs -0 -r rm -rf --
  fi
}

# Under new attributes, files that have not changed would keep the line ends and the encoding of the old.
apply_attributes() {
  local attributes=$'[\t/]\\.gitattributes"?(\n|$)'
  if [[ $(< "$IO/changed") =~ $attributes ]]; then
    git ls-files -z | tee -a "$IO/written" | xargs -0 -r rm -rf --
    git -c checkout.workers=0 reset --quiet --hard "$commit"
  fi
}

# date_files WHEN: gives the paths on standard input that time, and leaves an index that knows it.
# Caches that count in seconds must see any later write as a change, so WHEN is in a second that is over.
date_files() {
  xargs -0 -r touch --no-create --no-dereference --date="$1" --
  git update-index -q --refresh || true
  cp .git/index "$IO/index"
}
