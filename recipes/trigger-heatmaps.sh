#!/usr/bin/env bash
# Reflection Trigger, Figure 6: accuracy by layer and α, on MMLU-Med and CommonsenseQA.
# The layers are the paper's 8, 12, 16, 20 and 24 of 32, at any depth.
source "$(dirname "$0")/common.sh"

chosen mmlu-med:test commonsenseqa:validation
for name in "${datasets[@]}"; do
  domain_trigger "$name" in
  run sweep "$name" heatmap "${steering[@]}" --method vanilla,steer --label in-domain \
    --layer 25%,37.5%,50%,62.5%,75% --alpha "${alphas:-0.5,1,2,3,5}"
done

report --table choice --figures "$figures"
