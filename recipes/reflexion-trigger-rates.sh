#!/usr/bin/env bash
# Reflexion, Table 6: how often UTD fires on each benchmark, at one τ.
source "$(dirname "$0")/common.sh"

choose_reflexion_sets
for name in "${datasets[@]}"; do run_reflexion "$name"; done

report --table overview-fired
