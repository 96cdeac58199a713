# shellcheck shell=bash
# caches ROOT: lists the caches under ROOT/home and ROOT/repo that may outlast the run that filled them.
# They hold downloads, or results that their tool checks against its inputs. No finished program is among them, since
# it would still be there when its source is gone.
caches() (
  cd "$1" || exit
  {
    printf 'home/%s\0' .cargo/{git,registry} .npm .gradle/caches go/pkg/mod .local/share/pnpm/store .bun/install/cache \
      .gradle/wrapper .m2/repository .yarn/berry/{cache,metadata} \
      .cache/{go-build,node/corepack,node-gyp,pip,pnpm,pypoetry/artifacts,pypoetry/cache,uv,yarn}
    find repo -maxdepth 6 \( -name .git -o -name node_modules \) -prune \
      -o \( -name .mypy_cache -o -name .ruff_cache -o -name .rustc_info.json \) -prune -print0 \
      -o -name .cargo-lock -printf '%p\0%h/.fingerprint\0%h/build\0%h/deps\0%h/incremental\0'
  } | while IFS= read -r -d '' path; do
    if [ -e "$path" ] && [ ! -L "$path" ]; then printf '%s\0' "$path"; fi
  done
)

# caches_to_keep ROOT: the same, without those that would keep a folder standing which a clone does not have.
caches_to_keep() {
  local path folder
  caches "$1" | while IFS= read -r -d '' path; do
    case $path in
      repo/*_cache) folder=${path%/*} ;;
      repo/*/target/*) folder=${path%%/target/*} ;;
      *) folder=repo ;;
    esac
    if [ "$folder" = repo ] || [ -n "$(git -c core.fsmonitor=false --literal-pathspecs ls-files -- "${folder#repo/}/")" ]; then
      printf '%s\0' "$path"
    fi
  done
}

# Go and Gradle would take a test's earlier result for true although a file that its subprocess reads has changed.
forget_test_results() {
  if [ -d ../home/.cache/go-build ]; then date +%s%N > ../home/.cache/go-build/testexpire.txt; fi
  if [ -e ../home/.gradle ]; then rm -rf ../home/.gradle/caches/build-cache-*; fi
}

# Cargo can be trusted with edits to ordinary Rust files. It would miss a new one in a folder that a macro lists.
only_edits_rust() {
  local change
  while IFS= read -r change; do
    if [[ $change != M*.rs || $change =~ [[:space:]/]build(\.rs$|/) ]]; then return 1; fi
  done < "$IO/changed"
}

# forget_own FOLDER...: removes what Cargo keeps in those folders, and what uv, pip and Maven have built, of the repository's
# own packages. None knows all that goes into one: a macro may read any file, and a build script's old output is never removed.
forget_own() {
  local names path folder name
  if [ -e ../home/.cache/uv ]; then rm -rf ../home/.cache/uv/sdists-*/{path,editable}; fi
  {
    if [ -d ../home/.cache/pip/wheels ]; then
      find ../home/.cache/pip/wheels -name origin.json -exec grep -qF '"file:' {} \; -printf '%h\0'
    fi
    if [ -d ../home/.m2/repository ]; then find ../home/.m2/repository -name maven-metadata-local.xml -printf '%h\0'; fi
  } > "$IO/own"
  if [ -s "$IO/own" ]; then xargs -0 -r rm -rf -- < "$IO/own"; fi
  # However the key is written. A name too many only costs time.
  names=$(git -c core.fsmonitor=false grep -hoE "name[\"'[:space:]]*=[\"'[:space:]]+[A-Za-z0-9_-]+" -- '*Cargo.toml') || return 0
  names=$(sed -E "s/.*[\"'[:space:]]//" <<< "$names")
  caches .. | while IFS= read -r -d '' path; do
    if [[ $path != */.cargo-lock ]]; then continue; fi
    for folder in "$@"; do
      for name in $names; do rm -rf -- "../${path%/*}/$folder/$name"-????????????????; done
    done
  done
}
