#!/usr/bin/env bash
# The three questions that docs/results.md puts to SmolLM2-360M, on ARC-Easy. One draft serves every method.
source "$(dirname "$0")/common.sh"

if [[ $trigger ]]; then
  steer_with "$trigger"
else
  [[ -z $shard ]] || fail "Shards must share one trigger: give --trigger FILE."
  train_trigger arc-easy 1 arc-easy:train
fi

run sweep arc-easy:test three-questions "${steering[@]}" --method vanilla,always,wait,steer --window 10 \
  --layer 50% --alpha "${alphas:-0.5,1,2,3}" \
  --source trigger,mean,shuffled,random --control-alpha "${control_alpha:-1}"

report --figures "$figures${shard:+/shard-${shard%/*}}"
