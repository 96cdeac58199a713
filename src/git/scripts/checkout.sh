# shellcheck shell=bash disable=SC2154
# After repository.sh: lays the commit over the work tree, which is empty or holds a checkout that only the base has touched.
if [ ! -e .git ]; then
  make_repository
  git -c checkout.workers=0 reset --quiet --hard "$commit"
  git ls-files -z | date_files '1 hour ago'
elif [ -s "$IO/clean" ]; then
  git reset --quiet --hard "$commit"
  git clean --quiet -ffdx
else
  # Only the files that differ are written, so build tools see exactly those as new.
  git read-tree --reset -u HEAD "$commit"
  git update-ref HEAD "$commit"
fi
