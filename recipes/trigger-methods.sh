#!/usr/bin/env bash
# Reflection Trigger, Table 1: prompts, a LoRA for each dataset, and a trigger for each domain.
source "$(dirname "$0")/common.sh"

chosen "${BIOMEDICAL_SETS[@]}" "${COMMONSENSE_SETS[@]}"
for name in "${datasets[@]}"; do
  run_prompts "$name"
  # MMLU-Med has no training split.
  if [[ $name != mmlu-med:* ]]; then
    tune "lora-${name%:*}" "$(dataset "${name%:*}:train")" --target answer
    run eval "$name" lora "${tuned[@]}" --label LoRA
  fi
  run_trigger "$name" in
  run_trigger "$name" cross
done

report --table overview,across
