#!/usr/bin/env bash
# Early exit (after arXiv 2504.15895) against a fixed budget: accuracy and tokens, from one thinking run of each question.
# On larger models the paper finds thinking 19 to 80% shorter, at equal or better accuracy. It needs a model that thinks.
recipe_model=HuggingFaceTB/SmolLM3-3B
source "$(dirname "$0")/common.sh"

run sweep gsm8k:test early-exit --thinking on --confidence 0.8,0.9,0.95,0.99 --think-max 0,128,256,512,1024
report ${budget:+--budget "$budget"} --table results,thinking,choice --figures "$figures"
