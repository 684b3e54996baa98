#!/usr/bin/env bash
# Reflection Trigger, Figure 8: accuracy by layer and α, on ARC-Easy against ARC-Challenge.
# The layers are the paper's 12, 16 and 20 of 32, at any depth.
source "$(dirname "$0")/common.sh"

chosen arc-easy:test arc-challenge:test
for name in "${datasets[@]}"; do
  domain_trigger "$name" in
  run sweep "$name" heatmap "${steering[@]}" --method vanilla,steer --label in-domain \
    --layer 37.5%,50%,62.5% --alpha "${alphas:-0,0.5,1,2,3,5}"
done

report --table choice --figures "$figures"
