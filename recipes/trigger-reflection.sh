#!/usr/bin/env bash
# Reflection Trigger, Table 2: accuracy, reflection, over-reflection and tokens.
# It prints a table for the biomedical sets, then one for the commonsense sets.
source "$(dirname "$0")/common.sh"

chosen "${BIOMEDICAL_SETS[@]}" "${COMMONSENSE_SETS[@]}"
for domain in "${BIOMEDICAL_SETS[*]}" "${COMMONSENSE_SETS[*]}"; do
  for name in "${datasets[@]}"; do
    [[ $domain == *$name* ]] || continue
    run_prompts "$name"
    run_trigger "$name" in
  done
  if ((${#logs[@]})); then report --table summary; fi
done
