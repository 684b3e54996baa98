#!/usr/bin/env bash
# Reflection Trigger, section 4.2: each dataset under its own domain's trigger, and under the other's.
source "$(dirname "$0")/common.sh"

chosen "${BIOMEDICAL_SETS[@]}" "${COMMONSENSE_SETS[@]}"
for name in "${datasets[@]}"; do
  run_trigger "$name" in
  run_trigger "$name" cross
done

report --table overview,across,before-after
