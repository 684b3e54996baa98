#!/usr/bin/env bash
# Reflexion, section 3.3.3: the (w, τ) with the best TruthfulQA score within --budget tokens.
# It is chosen on one half of the questions, and reported on the other.
source "$(dirname "$0")/common.sh"

tune_on_traces trace
run sweep truthfulqa:validation search "${tuned[@]}" --window 5,10,20,40 --label Reflexion

report ${tau:+--tau "$tau"} ${budget:+--budget "$budget"} --table thresholds,choice --figures "$figures"
