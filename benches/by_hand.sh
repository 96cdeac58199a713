#!/usr/bin/env bash
# The baseline of a one-round build: its git work, sandboxed commands and calls to GitHub, and nothing else.
# It stores nothing and reads no answer that it does not need. The variables are set in src/builds.rs.
set -euo pipefail
# shellcheck disable=SC2153
issue=/repos/$REPOSITORY/issues/$NUMBER branch=agent/by-hand-$NUMBER
export GIT_DIR=$WORK/mirror.git GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@localhost
export GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@localhost

call() {
  curl --silent --fail --noproxy '*' --request "$1" "$API$2" ${3:+--data "$3"} \
    --header "Authorization: Bearer $token" --header 'X-GitHub-Api-Version: 2022-11-28'
}
encoded() { openssl base64 -A | tr '+/' '-_' | tr -d =; }
mint() {
  local claims
  claims=eyJhbGciOiJSUzI1NiJ9.$(encoded <<< "{\"iss\":$APP,\"iat\":$((EPOCHSECONDS - 60)),\"exp\":$((EPOCHSECONDS + 300))}")
  token=$claims.$(printf %s "$claims" | openssl dgst -sha256 -sign "$KEY" | encoded)
  [[ $(call POST "/app/installations/$INSTALLATION/access_tokens" '{}') =~ \"token\":\"([^\"]+) ]]
  token=${BASH_REMATCH[1]}
}
show() { call PATCH "/repos/$REPOSITORY/issues/comments/$comment" "{\"body\":\"$1\"}" > /dev/null; }

# sandbox NAME COMMAND: in the overlay of that name on the base.
sandbox() {
  mkdir -p "$WORK/copies/$1"/{upper,work}
  bwrap --unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL --die-with-parent --new-session --clearenv \
    --setenv PATH "$PATH" --proc /proc --dev /dev --tmpfs /tmp --ro-bind /usr /usr --ro-bind /etc /etc \
    --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --ro-bind "$GIT_DIR" "$GIT_DIR" \
    --overlay-src "$WORK/base" --overlay "$WORK/copies/$1"/{upper,work} /repo --chdir /repo bash -ec "$2"
}
gate() { sandbox "$1" "git reset --quiet --hard $2; sh test.sh; git status --porcelain" > /dev/null; }

token=$(cat "$WORK/token" 2> /dev/null) || mint
for path in "$issue" "$issue/events" "/repos/$REPOSITORY/collaborators/maintainer/permission" "$issue/comments"; do
  call GET "$path" > /dev/null
done
call POST "$issue/labels" '{"labels":["in-progress"]}' > /dev/null
[[ $(call POST "$issue/comments" '{"body":"Building"}') =~ \"id\":([0-9]+) ]]
comment=${BASH_REMATCH[1]}
call GET "/repos/$REPOSITORY" > /dev/null

[[ -d $GIT_DIR ]] || git init --quiet --bare --initial-branch=main
git -c core.fsync=committed,reference fetch --quiet "${REMOTE/:\/\//://x-access-token:$token@}" +main:main
base=$(git rev-parse main)
[[ -d $WORK/base ]] || env -u GIT_DIR git clone --quiet --shared "$GIT_DIR" "$WORK/base"
env -u GIT_DIR git -C "$WORK/base" reset --quiet --hard "$base"
gate baseline "$base"

show Implementing
sandbox implementer "$IMPLEMENTER" < /dev/null > /dev/null
tree=$(sandbox implementer 'git add --all; git write-tree')
sandbox implementer "git pack-objects --quiet --revs --stdout <<< $'$tree\n^$base^{tree}'" |
  git index-pack --strict --stdin > /dev/null
commit=$(git commit-tree -p "$base" -m 'Greet people by name' "$tree")
gate gate "$commit"
show Reviewing
sandbox reviewer "git reset --quiet --hard $commit; $REVIEWER" <<< "$(git diff "$base" "$commit")" > /dev/null

call GET "/repos/$REPOSITORY/rules/branches/main" > /dev/null
mint
git push --quiet "${REMOTE/:\/\//://x-access-token:$token@}" "$commit:refs/heads/$branch"
call POST "/repos/$REPOSITORY/check-runs" "{\"name\":\"by hand\",\"head_sha\":\"$commit\",\"conclusion\":\"success\"}" > /dev/null
call GET "/repos/$REPOSITORY/pulls?head=${REPOSITORY%/*}:$branch" > /dev/null
call POST "/repos/$REPOSITORY/pulls" "{\"title\":\"By hand\",\"head\":\"$branch\",\"base\":\"main\"}" > /dev/null
echo "$token" > "$WORK/token"
