#!/usr/bin/env bash
# Reflexion, Table 5: the tuned model's drafts against its final answers.
source "$(dirname "$0")/common.sh"

choose_reflexion_sets
for name in "${datasets[@]}"; do run_reflexion "$name"; done

report --table before-after
