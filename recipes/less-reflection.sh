#!/usr/bin/env bash
# Steering against reflection (after arXiv 2504.07986): markers, length and accuracy against α, beside a random vector.
# On larger models the paper finds thinking 12 to 50% shorter. It needs a model that thinks.
recipe_model=HuggingFaceTB/SmolLM3-3B
source "$(dirname "$0")/common.sh"

# The direction comes from other questions than those that it is tried on.
thoughts=$out/logs/gsm8k-train/thinking.${train_limit:-200}.jsonl
vector=$out/vectors/reflection.${train_limit:-200}.safetensors
step "$thoughts" eval "$(dataset gsm8k:train)" --model "$model" --limit "${train_limit:-200}" --thinking on \
  "${seed[@]}" "${wording[@]}" "${answering[@]}" "${weights[@]}" -- "${runtime[@]}" "${server[@]}" "${batching[@]}"
step "$vector" make-vector "$thoughts" --model "$model" "${weights[@]}" -- "${runtime[@]}" "${server[@]}"

positions=thinking
if [[ $server ]]; then
  positions=all
  echo "A server can't steer the thinking alone, so this steers every position." >&2
fi
run sweep gsm8k:test less-reflection --thinking on --vector "$vector" --method vanilla,steer --source vector,random \
  --positions "$positions" --layer 62.5% --alpha "${alphas:--1,-0.5,-0.25,0.25}"
report --table dose --figures "$figures"
