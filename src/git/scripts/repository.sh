# shellcheck shell=bash disable=SC2034
# What checkout.sh and renew.sh share.
commit=$(< "$IO/commit")
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"; }

make_repository() {
  git init --quiet --template= --initial-branch=agent
  echo "$OBJECTS" > .git/objects/info/alternates
  cp "$IO/packed-refs" .git/packed-refs
  if [ -s "$IO/shallow" ]; then cp "$IO/shallow" .git/shallow; fi
}

# date_files WHEN: gives the paths on standard input that time, and leaves an index that knows it.
# Caches that count in seconds must see any later write as a change, so WHEN is in a second that is over.
date_files() {
  xargs -0 -r touch --no-create --no-dereference --date="$1" --
  git update-index -q --refresh || true
  cp .git/index "$IO/index"
}
