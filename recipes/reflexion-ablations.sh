#!/usr/bin/env bash
# Reflexion, Table 3: UTD against always deliberating, and against tuning on refined answers alone.
source "$(dirname "$0")/common.sh"

run_reflexion truthfulqa:validation
run eval truthfulqa:validation always "${tuned[@]}" --method always --label Reflexion

tune_on_traces answer
run eval truthfulqa:validation answer-only "${tuned[@]}" --label 'refined answer only'

report --table summary,across
