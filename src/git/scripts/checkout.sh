# shellcheck shell=bash
# Lays the commit in $IO/commit over the work tree, which is empty or holds a checkout that only the base has touched.
commit=$(< "$IO/commit")
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"; }

if [ -e .git ]; then
  if [ -s "$IO/clean" ]; then
    git reset --quiet --hard "$commit"
    git clean --quiet -ffdx
  else
    # Only the files that differ are written, so build tools see exactly those as new.
    git read-tree --reset -u HEAD "$commit"
    git update-ref HEAD "$commit"
  fi
else
  git init --quiet --template= --initial-branch=agent
  echo "$OBJECTS" > .git/objects/info/alternates
  cp "$IO/packed-refs" .git/packed-refs
  if [ -s "$IO/shallow" ]; then cp "$IO/shallow" .git/shallow; fi
  git reset --quiet --hard "$commit"
  # Caches that count in seconds must see any later write as a change.
  git ls-files -z | xargs -0 -r touch --no-create --no-dereference --date='1 hour ago' --
  git update-index -q --refresh || true
fi
