#!/usr/bin/env bash
# Starts a real vLLM on loopback, installing it first if need be, and runs the engines' contract against it.
set -euo pipefail
cd "$(dirname "$0")/../.."
port=${1:-8417}
mkdir -p .cache && : >.cache/vllm.log
echo "Starting vLLM, which takes minutes. Its output is in .cache/vllm.log."
scripts/vllm/serve.sh --port "$port" >.cache/vllm.log 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"' EXIT

until grep -q 'Application startup complete' .cache/vllm.log; do
  kill -0 "$server" 2>/dev/null || { tail -20 .cache/vllm.log && exit 1; }
  sleep 1
done
npx tsx tests/vllm/on-real-server.ts "http://127.0.0.1:$port"
