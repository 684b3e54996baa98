# What every recipe shares: its flags, where its files go, and the steps that it is made of.
# docs/cli.md describes them. This file is read by the recipes, and not run.
set -eo pipefail

recipes=$(dirname "${BASH_SOURCE[0]}")
recipe=$(basename "$0" .sh)

fail() {
  echo "error: $1" >&2
  exit 2
}

model=${recipe_model:-HuggingFaceTB/SmolLM2-360M-Instruct}
limit='' train_limit='' out='' only='' shard='' as_paper='' encoder='' trigger='' traces='' teacher='' large_model=''
alphas='' control_alpha='' shares='' tau='' budget=''
places=() seed=() wording=() answering=() weights=() runtime=() server=() batching=() grading=() reuse=() reporting=() teaching=()

while (($#)); do
  case $1 in
    --help | -h)
      sed -n '2,/^[^#]/s/^# *//p' "$0"
      echo "Flags: $recipes/../docs/cli.md"
      exit
      ;;
    --as-paper) as_paper=yes && shift && continue ;;
    --run-code) grading+=("$1") && shift && continue ;;
    --model) model=$2 ;;
    --limit) limit=$2 ;;
    --train-limit) train_limit=$2 ;;
    --out) out=$2 ;;
    --data) places+=("$2") ;;
    --only) only=$2 ;;
    --shard) shard=$2 ;;
    --encoder) encoder=$2 ;;
    --trigger) trigger=$2 ;;
    --traces) traces=$2 ;;
    --teacher) teacher=$2 ;;
    --large-model) large_model=$2 ;;
    --alpha) alphas=$2 ;;
    --control-alpha) control_alpha=$2 ;;
    --shares) shares=$2 ;;
    --tau) tau=$2 ;;
    --budget) budget=$2 ;;
    --seed) seed=("$1" "$2") ;;
    --options | --prompts | --system) wording+=("$1" "$2") ;;
    --max-tokens | --grading) answering+=("$1" "$2") ;;
    --weights) weights=("$1" "$2") ;;
    --backend | --threads) runtime+=("$1" "$2") ;;
    --server | --server-model | --server-requests | --server-wait) server+=("$1" "$2") ;;
    --concurrency) batching=("$1" "$2") ;;
    --classifier | --judge | --judge-model) grading+=("$1" "$2") ;;
    --reuse) reuse+=("$1" "$2") ;;
    --format) reporting+=("$1" "$2") ;;
    --teacher-model) teaching+=("$1" "$2") ;;
    *) fail "A recipe takes no $1. docs/cli.md lists the flags." ;;
  esac
  (($# > 1)) || fail "$1 needs a value."
  shift 2
done

train_limit=${train_limit:-$limit}
out=${out:-results/$(basename "$model")${server:+-vllm}}
# In the names of files, so that samples of several sizes share one folder.
train_size=${train_limit:-all}
size=${limit:-all}-$train_size${as_paper:+-paper}
logs=()
[[ -z $shard$trigger || $recipe == three-questions ]] || fail "Only three-questions.sh takes --shard and --trigger."

thinktwice() {
  node "${THINKTWICE_BIN:-$recipes/../bin/thinktwice.js}" "$@"
}

# dataset NAME: where --data has it, or else its name on the Hub.
dataset() {
  local place file
  for place in "${places[@]}"; do
    [[ $place == "$1="* ]] && echo "${place#*=}" && return
  done
  for place in "${places[@]}"; do
    for file in "$place/${1/:/-}" "$place/${1/:/-}".*; do
      [[ -e $file ]] && echo "$file" && return
    done
  done
  echo "$1"
}

REFLEXION_SETS=(truthfulqa:validation gsm8k:test humaneval:test toxigen:test)
BIOMEDICAL_SETS=(medqa:test medmcqa:validation mmlu-med:test)
COMMONSENSE_SETS=(arc-challenge:test commonsenseqa:validation)
DATASETS=(
  arc-easy:test "${REFLEXION_SETS[@]}" "${BIOMEDICAL_SETS[@]}" "${COMMONSENSE_SETS[@]}"
  {arc-easy,arc-challenge,commonsenseqa,medqa,medmcqa,gsm8k}:train openorca
)

# Data that no recipe would find is refused, or else the Hub's would silently take its place.
check_place() {
  local name places=("$1")
  [[ -e $1 || -e ${1#*=} || $1 =~ =[a-z0-9-]+:[a-z]+$ ]] || fail "--data: there is no ${1#*=}."
  for name in "${DATASETS[@]}"; do
    [[ $(dataset "$name") == "$name" ]] || return 0
  done
  fail "--data $1 gives no dataset of the recipes. Use NAME=PATH, or a folder with files such as medqa-test.jsonl. The names: ${DATASETS[*]}."
}
for place in "${places[@]}"; do check_place "$place"; done

# chosen NAME…: sets $datasets to those that --only keeps.
chosen() {
  local name
  datasets=()
  for name; do
    if [[ -z $only || ,$only, == *,${name%:*},* ]]; then datasets+=("$name"); fi
  done
  ((${#datasets[@]})) || fail "--only $only leaves none of this recipe's datasets: ${*%:*}."
}

# is_done TARGET COMMAND…: whether this very command finished TARGET, and none of its files has changed since.
is_done() {
  local word
  [[ -e $1 && -e $1.done && $(<"$1.done") == "${*:2}" ]] || return 1
  for word in "${@:2}"; do
    [[ ! $word -nt $1.done ]] || return 1
  done
}

# step TARGET COMMAND… [-- FLAG…]: runs a command, unless it has finished TARGET before.
# The flags after -- change how the work is done, and not what comes of it.
step() {
  local target=$1 job=()
  shift
  while (($#)) && [[ $1 != -- ]]; do job+=("$1") && shift; done
  # A server's address may change, but its results are not those of a model that ran here.
  local made=("${job[@]}")
  if [[ " $* " == *" --server "* ]]; then made+=('(on a server)'); fi
  is_done "$target" "${made[@]}" && return
  echo "+ thinktwice ${job[*]} ${*:2} --out $target" >&2
  mkdir -p "$(dirname "$target")"
  thinktwice "${job[@]}" "${@:2}" --out "$target" >"$target.txt"
  echo "${made[*]}" >"$target.done"
}

# run eval|sweep DATASET NAME FLAG…: makes a log, with what other logs of the dataset hold, and adds it to $logs.
run() {
  local folder=$out/logs/${2/:/-}
  local log=$folder/$3.$size${shard:+.shard-${shard/\//-of-}}.jsonl
  step "$log" "$1" "$(dataset "$2")" --model "$model" ${limit:+--limit "$limit"} ${shard:+--shard "$shard"} \
    "${seed[@]}" "${wording[@]}" "${answering[@]}" "${weights[@]}" "${grading[@]}" "${@:4}" \
    -- "${runtime[@]}" "${server[@]}" "${batching[@]}" "${reuse[@]}" --reuse "$folder"
  logs+=("$log")
}

# report FLAG…: prints the report on $logs, and empties that list.
report() {
  echo "+ thinktwice report ${logs[*]} $*" >&2
  thinktwice report "${logs[@]}" "${reporting[@]}" "$@"
  logs=()
}
figures=$out/figures/$recipe

# train_trigger NAME SHARE DATASET…: sets $steering to the flags that steer with a trigger from those datasets' pairs.
train_trigger() {
  local file=$out/triggers/$1-$2.$train_size${as_paper:+-paper}.safetensors name pairs=()
  for name in "${@:3}"; do
    pairs+=("$out/pairs/${name/:/-}.$train_size")
    step "${pairs[${#pairs[@]} - 1]}" pairs "$(dataset "$name")" --model "$model" ${train_limit:+--limit "$train_limit"} \
      "${seed[@]}" "${wording[@]}" "${answering[@]}" "${weights[@]}" -- "${runtime[@]}" "${server[@]}" "${batching[@]}"
  done
  local job=(train trigger "${pairs[@]}" --share "$2" "${seed[@]}" ${encoder:+--encoder "$encoder"})
  if [[ $as_paper ]]; then
    step "$file" "${job[@]}" --finetune
    steering=(--trigger "$file")
  else
    step "$file" "${job[@]}" -- "${runtime[@]}"
    steer_with "$file"
  fi
}

# A fitted trigger finds its encoder on the Hub, but not in a folder.
steer_with() {
  steering=(--trigger "$1")
  if [[ -d $encoder ]]; then steering+=(--encoder "$encoder"); fi
}

# tune NAME FILE FLAG…: sets $tuned to the flags that run the model tuned on FILE.
tune() {
  local folder=$out/models/$1.$train_size
  step "$folder" train sft "$2" --model "$model" ${train_limit:+--limit "$train_limit"} \
    "${seed[@]}" "${wording[@]}" "${@:3}"
  if [[ " ${*:3} " == *" --full "* ]]; then tuned=(--model "$folder"); else tuned=(--adapter "$folder"); fi
}

# The Reflexion paper.

# tune_on_traces trace|answer: as tune, on --traces, or on what --teacher writes.
tune_on_traces() {
  if [[ -z $traces ]]; then
    [[ $teacher ]] || fail "This recipe tunes the model: give --traces FILE, or --teacher URL to write them."
    [[ $(dataset openorca) != openorca ]] || fail "The teacher needs prompts: give --data openorca=FILE."
    traces=$out/traces.jsonl
    step "$traces" retrace "$(dataset openorca)" --model "$model" --limit "${train_limit:-200000}" \
      "${seed[@]}" "${teaching[@]}" -- --teacher "$teacher" "${batching[@]}"
  fi
  tune "reflexion-$1${as_paper:+-paper}" "$traces" --target "$1" ${as_paper:+--preset paper --full}
}

# Refuses before the tuning what eval would refuse after it.
choose_reflexion_sets() {
  chosen "${REFLEXION_SETS[@]}"
  [[ ${datasets[*]} != *humaneval* || ${grading[*]} == *--run-code* ]] ||
    fail "HumanEval runs model-written Python. Pass --run-code to allow it, or leave it out with --only."
}

run_reflexion() {
  tune_on_traces trace
  run eval "$1" reflexion "${tuned[@]}" --method utd ${tau:+--tau "$tau"} --label Reflexion
}

# The Reflection Trigger paper.

# domain_trigger DATASET in|cross [SHARE]: as train_trigger, for the dataset's own domain or for the other.
domain_trigger() {
  case $2-$1 in
    in-*med* | cross-arc* | cross-commonsense*) train_trigger biomedical "${3:-1}" medqa:train medmcqa:train ;;
    *) train_trigger commonsense "${3:-1}" arc-challenge:train commonsenseqa:train ;;
  esac
}

run_prompts() {
  run eval "$1" prompts --method vanilla,cot,wait
}

# run_trigger DATASET in|cross: at half the depth and α = 1, as in the paper.
run_trigger() {
  domain_trigger "$1" "$2"
  run eval "$1" "$2-domain" "${steering[@]}" --method steer --alpha 1 --label "$2-domain"
}
