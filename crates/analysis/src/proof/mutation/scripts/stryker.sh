# shellcheck shell=bash
stryker=$(locate stryker)
run() {
  rm -f "$MUTATION_DIR/report"
  MUTATION_PLUGIN=$1 "$stryker" run "$MUTATION_DIR/settings.mjs"
}

# A plug-in is quicker, but is not always installed, and knows nothing of the options in the gate's command.
plugin=$(cat "$MUTATION_DIR/plugin")
if [ -n "$plugin" ] && run "$plugin"; then exit; fi
run command
