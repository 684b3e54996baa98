#!/usr/bin/env bash
# Reflexion, Table 2: the tuned model with UTD against its base, chain of thought and a larger model.
source "$(dirname "$0")/common.sh"

choose_reflexion_sets
tune_on_traces trace
for name in "${datasets[@]}"; do
  shots=()
  if [[ $name == gsm8k:* ]]; then shots=(--shots 5 --shots-from "$(dataset gsm8k:train)"); fi
  run eval "$name" base --method vanilla,cot "${shots[@]}"
  if [[ $large_model ]]; then run eval "$name" large --model "$large_model"; fi
  run_reflexion "$name"
done

report --table overview,across
