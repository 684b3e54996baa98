#!/usr/bin/env bash
# When should it think again, and how? Every signal with every second thought, on one chart of accuracy against tokens.
source "$(dirname "$0")/common.sh"

run eval arc-challenge:test every-gate --method vanilla,always,wait,vote --signals all
report ${budget:+--budget "$budget"} --table results,samples,signals,gates --figures "$figures"
