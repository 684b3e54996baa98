#!/bin/sh
# thinktwice's hardware check: this script, and after it a tar.xz with Node, ONNX Runtime and the check.
# It needs sh, tail, sed, mktemp, tar, and xz or python3. It writes only its report and a temporary folder.

out=hardware-report.json
previous=
for word; do
  case $previous in --out) out=$word ;; esac
  case $word in --out=*) out=${word#--out=} ;; esac
  previous=$word
done

# Where Node can't run, the report is written from here. $1 is what is lacking, and $2 what was said.
give_up() {
  echo "This machine lacks $1: $2" >&2
  said=$(printf '%s' "$2" | sed -e 's/[\\"]/\\&/g' -e 's/[[:cntrl:]]/ /g' | while IFS= read -r line || [ -n "$line" ]; do
    printf '%s ' "$line"
  done)
  if [ -s "$out" ] && [ -z "$(sed -n '/"verdict"/p' "$out")" ]; then
    echo "$out exists, and is not a report of the hardware check." >&2
  else
    printf '{ "version": 1, "verdict": "unavailable", "lacks": ["%s: %s"], "steps": [] }\n' "$1" "$said" >"$out"
  fi
  exit 1
}

decompress() {
  if command -v xz >/dev/null; then
    xz -dc
  elif command -v python3 >/dev/null; then
    python3 -c 'import lzma, shutil, sys; shutil.copyfileobj(lzma.open(sys.stdin.buffer), sys.stdout.buffer)'
  else
    # The tar of macOS reads xz itself.
    cat
  fi
}

folder=$(mktemp -d 2>&1) || give_up 'a temporary folder (set TMPDIR)' "$folder"
trap 'rm -rf "$folder"' EXIT
said=$({ tail -n +@ARCHIVE_LINE@ "$0" | decompress | tar -xof - -C "$folder"; } 2>&1) ||
  give_up 'tar, xz or python3, room in TMPDIR or a whole copy of the bundle' "$said"
said=$("$folder/node" --version 2>&1) ||
  give_up 'what Node for @PLATFORM@ needs, or a TMPDIR that may hold programs' "$said"

# In the background, so that a signal is passed on at once.
"$folder/node" "$folder/check/main.js" --spares "$folder/spares" "$@" &
check=$!
trap 'kill "$check" 2>/dev/null; wait "$check"; exit 1' INT TERM HUP
wait "$check"
exit
