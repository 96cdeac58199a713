# shellcheck shell=bash
# Shared by the scripts of deploy, tests and .ci. The `want` functions only look; `install_missing` says what they found
# missing, and then installs it. Everything is printed to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
missing_packages=()
missing_components=()
missing_npm=()
missing_tools=()

say() { printf '%s\n' "$@" >&2; }
has() { command -v "$1" > /dev/null; }

fail() {
  say "error: $1" "${@:2}"
  exit 2
}

check_system() {
  [[ $(uname -s) == Linux ]] || fail "agent-build runs on Linux only. Use a Linux virtual machine."
  case $(uname -m) in
    x86_64) npm_arch=x64 ;;
    aarch64) npm_arch=arm64 ;;
    *) fail "the agent programs are published for x86_64 and aarch64, and this machine is $(uname -m)." ;;
  esac
}

check_machine() {
  check_system
  local needed found
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  # A shell that was open while rustup installed does not have it on PATH yet.
  has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if ! has cargo || ! found=$(cd "$root" && rustc --version); then
    fail "Rust $needed or newer is needed, and this account has none. Install it with rustup." \
      "If your own account has it, leave out sudo: this script calls sudo where it must."
  fi
  read -r _ found _ <<< "$found"
  if ! printf '%s\n' "$needed" "$found" | sort --version-sort --check=quiet; then
    fail "Rust $needed or newer is needed, and this is $found. Run: rustup update stable"
  fi
}

# want PACKAGE COMMAND...: Debian's PACKAGE is missing unless COMMAND succeeds.
want() { "${@:2}" > /dev/null 2>&1 || missing_packages+=("$1"); }

# want_component NAME SUBCOMMAND: a part of the Rust toolchain.
want_component() { (cd "$root" && cargo "$2" --version) > /dev/null 2>&1 || missing_components+=("$1"); }

# want_npm DIR WHAT [--omit=dev]: the packages of DIR's lockfile.
want_npm() { npm_in_step "$1" "${3:-}" || missing_npm+=("$1|$2|${3:-}"); }

# The tests' programs. Checkouts that share tests/tools/node_modules by a link share these too.
tools_dir() { readlink -m "$root/tests/tools/node_modules/../../../target/tools"; }

# want_tool NAME VERSION: a Python program for the tests, which gets a link in the tools' bin folder.
want_tool() { [[ $(tools_dir)/bin/$1 -ef $(tools_dir)/$1-$2/bin/$1 ]] || missing_tools+=("$*"); }

npm_in_step() { has node && node "$root/deploy/in-step.js" "$root/$1" "$2"; }

can_compile_c() { has cc && cc -E - <<< '#include <stdio.h>'; }

want_service_packages() {
  want git has git
  want bubblewrap has bwrap
  want build-essential can_compile_c
  want ca-certificates test -s /etc/ssl/certs/ca-certificates.crt -o -s /etc/pki/tls/certs/ca-bundle.crt
  want nodejs has node
  want npm has npm
}

install_missing() {
  ((${#missing_packages[@]} + ${#missing_components[@]} + ${#missing_npm[@]} + ${#missing_tools[@]})) || return 0
  local entry dir what omit name version
  say "These are missing, and will be installed:"
  ((${#missing_packages[@]} == 0)) || say "  with apt-get: ${missing_packages[*]}"
  ((${#missing_components[@]} == 0)) || say "  with rustup: ${missing_components[*]}"
  for entry in "${missing_npm[@]}"; do
    IFS='|' read -r dir what omit <<< "$entry"
    say "  with npm, into $dir/node_modules: $what"
  done
  for entry in "${missing_tools[@]}"; do
    say "  with pip, into target/tools: $entry"
  done

  ((${#missing_packages[@]} == 0)) || apt_install "${missing_packages[@]}"
  if ((${#missing_components[@]})); then
    has rustup || fail "there is no rustup. Install ${missing_components[*]} the way that Rust was installed."
    (cd "$root" && rustup component add "${missing_components[@]}") >&2
  fi
  for entry in "${missing_npm[@]}"; do
    IFS='|' read -r dir what omit <<< "$entry"
    npm_install "$dir" "$omit"
  done
  for entry in "${missing_tools[@]}"; do
    read -r name version <<< "$entry"
    tool_install "$name" "$version"
  done
}

tool_install() {
  local place
  place=$(tools_dir)/$1-$2
  { python3 -m venv "$place" && "$place/bin/pip" install --quiet --disable-pip-version-check "$1==$2"; } >&2 ||
    fail "pip could not install $1 $2."
  link_tool "$place/bin/$1"
}

# The link comes last, so that an install which was cut off is made again.
link_tool() { mkdir -p "$(tools_dir)/bin" && ln -sf "$1" "$(tools_dir)/bin/"; }

apt_install() {
  has apt-get || fail "there is no apt-get. Install what your system calls $*, and run this again."
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    has sudo || fail "there is no sudo. As root, run: apt-get install $*"
    apt=(sudo "${apt[@]}")
  fi
  # One broken source fails the update, although the others may have all that we need.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying with the lists that there are."
  "${apt[@]}" install --yes --no-install-recommends "$@" > /dev/null || fail "apt-get could not install $*."
}

npm_install() {
  npm_in_step "$1" "$2" && return
  # npm would empty the folder that the link points at, which is not ours.
  [[ ! -L $root/$1/node_modules ]] || fail "$1/node_modules is a link, and is out of step with the lockfile. Remove the link."
  (cd "$root/$1" && npm ci --ignore-scripts --no-audit --no-fund --include=optional "${2:---include=dev}") >&2 ||
    fail "npm could not install the packages of $1."
  # npm passes over a failed download of an optional package, and the native programs are such packages.
  npm_in_step "$1" "$2" || fail "npm left out some packages of $1. Check the network, and run this again."
}

# The folder that holds the pinned Claude Code's native program.
claude_dir() { echo "$root/deploy/agents/node_modules/@anthropic-ai/claude-code-linux-$npm_arch"; }

# Fails, with the remedy, when bubblewrap cannot make the namespaces that a build needs.
check_sandbox() {
  local complaint
  complaint=$(bwrap --unshare-all --unshare-user --cap-drop ALL --ro-bind / / --proc /proc --dev /dev true 2>&1) && return
  say "The sandbox cannot start: $complaint" \
    "On Ubuntu 24.04, AppArmor denies bubblewrap its user namespace until this profile is loaded:" \
    "  sudo apt-get install apparmor-profiles" \
    "  sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/" \
    "  sudo apparmor_parser --replace /etc/apparmor.d/bwrap-userns-restrict" \
    "For containers and other systems, see docs/security.md."
  return 1
}

release_archive() { echo "agent-build-$(uname -m)-unknown-linux-gnu.tar.gz"; }

target_dir() {
  (cd "$root" && cargo metadata --no-deps --format-version 1) | sed 's/.*"target_directory":"\([^"]*\)".*/\1/'
}
