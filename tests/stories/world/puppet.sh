# shellcheck shell=bash
# The puppet's side, in the sandbox. It speaks to the proxy itself, since curl takes longer to start than a turn to run.

# post PATH: sends standard input to the puppet, and leaves its answer in $answer.
post() {
  local LC_ALL=C body line
  read -r -N 1000000000 body
  exec 3<> "/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}"
  printf 'POST http://%s%s HTTP/1.0\r\nHost: %s\r\nContent-Length: %s\r\n\r\n%s' "$puppet" "$1" "$puppet" "${#body}" "$body" >&3
  while IFS= read -r line <&3 && [ "$line" != $'\r' ]; do :; done
  read -r -N 1000000000 answer <&3
  exec 3>&-
}

puppet=$1
post /turn
eval "$answer"
