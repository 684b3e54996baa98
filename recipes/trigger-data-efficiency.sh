#!/usr/bin/env bash
# Reflection Trigger, Figure 7: accuracy against the share of the training pairs, with vanilla at 0.
source "$(dirname "$0")/common.sh"

chosen mmlu-med:test commonsenseqa:validation
IFS=, read -ra shares <<<"${shares:-0.1,0.2,0.4,0.7,1}"
for name in "${datasets[@]}"; do
  for share in "${shares[@]}"; do
    domain_trigger "$name" in "$share"
    run eval "$name" "share-$share" "${steering[@]}" --method vanilla,steer --alpha 1 --label "share $share"
  done
done

report --table overview --figures "$figures"
