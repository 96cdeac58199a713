# shellcheck shell=bash disable=SC2154
# After snapshot.sh: lists what the implementer has made that the tree does not hold, and that is not litter.
since=$(< "$IO/since")

# written: of the paths on standard input, those that have changed since set-up, each after its size.
written() {
  local entry
  sed -z 's|^|./|' | { xargs -0 -r stat --printf '%.9Z %s %n\0' 2> /dev/null || true; } | while IFS= read -r -d '' entry; do
    if [[ ${entry%% *} > $since ]]; then entry=${entry#* }; printf '%s %s\0' "${entry%% *}" "${entry#* ./}"; fi
  done
}

git ls-files -z --stage | links > "$IO/links"

# Where a folder has tracked files with a program's kind of name, such as sample logs, a new one is no output.
if [ -s "$IO/candidates" ] || [ -s "$IO/links" ]; then
  git ls-files -z --cached --ignored --exclude-from="$IO/output" |
    sed -zn '/\n/d; s/[][\\*? ]/\\&/g; s|[^/]*\(\.[^./]*\)$|*\1|; T; s|^|!/|p' | sort -zu | tr '\0' '\n' > "$IO/samples"
  cat "$IO/samples" >> "$IO/output"
fi

{
  if [ -s "$IO/candidates" ]; then others --exclude-from="$IO/litter" --exclude-from="$IO/output" | written | cut -z -d ' ' -f 2-; fi

  # Among litter, a file is the implementer's if it was added by force. `git add --all` takes only what is not ignored.
  git ls-files -z | comm -z13 - "$IO/staged" > "$IO/untaken"
  if [ -s "$IO/untaken" ]; then
    others --ignored --exclude-standard | comm -z12 - "$IO/untaken" | comm -z12 - <(others --exclude-from="$IO/always")
  fi

  # So is one that has just what a removed file had.
  git diff-index --cached -M --diff-filter=D "$start" > "$IO/removals"
  if [ -s "$IO/removals" ]; then
    cut -d ' ' -f 3 "$IO/removals" | git cat-file --batch-check='%(objectsize) %(objectname)' > "$IO/removed"
    declare -A removed
    while read -r size id; do removed[$size]+=" $id"; done < "$IO/removed"
    others --exclude-from="$IO/always" | sort -zu - "$IO/untaken" | written | while IFS= read -r -d '' entry; do
      size=${entry%% *} path=${entry#* }
      if [ "$size" != 0 ] && [ -n "${removed[$size]}" ] && [ -f "$path" ] && [[ ${removed[$size]} == *" $(git hash-object -- "$path")"* ]]; then
        printf '%s\0' "$path"
      fi
    done
  fi
} | sort -zu > "$IO/untracked"

: > "$IO/in_submodules"
if [ -s "$IO/links" ]; then
  {
    changed_in_submodules --exclude-from="$IO/always" --exclude-from="$IO/output"
    # The implementer may have pointed one elsewhere in its index alone.
    links < "$IO/staged_entries" | sort -z | comm -z13 <(sort -z "$IO/links") - | cut -z -d ' ' -f 2- | sort -z |
      comm -z12 - <(cut -z -d ' ' -f 2- "$IO/links" | sort -z)
  } | sort -zu > "$IO/in_submodules"
fi
