# shellcheck shell=bash
# Prints the path of a program: the project's own if it has one, or else the one on PATH. Nothing is downloaded.
locate() {
  local place
  while IFS= read -r -d '' place; do
    if [ -x "$MUTATION_REPO/$place/$1" ]; then
      echo "$MUTATION_REPO/$place/$1"
      return
    fi
  done < "$MUTATION_DIR/places"
  # A version manager's shim is on PATH even when the version in use lacks the program.
  case $(command -v "$1") in */shims/*) "$1" --help > /dev/null 2>&1 || return 127 ;; esac
  command -v "$1" || return 127
}
