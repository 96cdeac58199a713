# shellcheck shell=bash
# Packs the folders of HOME in which agents keep their sessions.
cd ../home || exit
folders=()
for folder in .claude/projects .codex/sessions .local/share/opencode .local/state; do
  if [ -d "$folder" ]; then folders+=("$folder"); fi
done
if [ ${#folders[@]} -gt 0 ]; then
  # Exit code 1 means that the agent wrote to a file meanwhile.
  tar --create --gzip --file="$IO/session" --exclude=.local/share/opencode/{bin,log,snapshot} "${folders[@]}" || [ $? = 1 ]
fi
