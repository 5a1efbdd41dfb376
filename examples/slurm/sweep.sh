#!/usr/bin/env bash
# Sweeps on Slurm: submits an array with a task for each shard, and a job that merges
# them, then waits and exits as a single sweep would. Run it on a login node, not
# through sbatch. The jobs go on if you log out.
#
# FOLDER gets the merged summary.txt, result.json and junit.xml, the exit code in status,
# and each task's shards/I.json and logs/I.txt. A task that is killed has no result, and
# the script then names it and exits 2. So leave --time a margin over --for.
#
# In a script of your own, prefer --shard auto/N to auto. Slurm does not tell a task that
# was submitted again how large the first array was, so auto takes 0 or 2-3 for a whole sweep.
#
# The jobs run this script too. Lines for your site go here, or on the command line.
#SBATCH --job-name=escrowsim
#SBATCH --nodes=1
#SBATCH --ntasks=1
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
usage: sweep.sh [--resume] [--SBATCH-OPTION=VALUE]... FOLDER SHARDS [ARGUMENT OF escrowsim sweep]...
       sweep.sh --cpus-per-task=8 --time=1:00:00 results 64 --seeds 1000000000

--resume runs only the shards that FOLDER lacks. The nodes must see FOLDER,
the working directory, and the escrowsim that is on the PATH.
TEXT
  exit 2
}

fail() {
  echo "sweep.sh: $*" >&2
  exit 2
}

# A task's number is its shard's, so that any of them can be submitted again alone.
sweep_one_shard() {
  local folder=$1 shards=$2
  shift 2
  exec escrowsim sweep --jobs "$SLURM_CPUS_ON_NODE" "$@" \
    --shard "auto/$shards" -o "$folder/shards/$SLURM_ARRAY_TASK_ID.json"
}

merge_shards() {
  local folder=$1 status=0
  escrowsim merge "$folder/shards" -o "$folder/result.json" --junit "$folder/junit.xml" || status=$?
  # Slurm's own exit codes would read as a verdict, so this one goes by file.
  echo "$status" >"$folder/status"
  exit "$status"
}

# absent_shards prints those that have no file, as sbatch --array takes them. A file
# is there only if its shard ran to the end.
absent_shards() {
  local folder=$1 shards=$2 list='' first i
  for ((i = 0; i < shards; i++)); do
    first=$i
    while ((i < shards)) && [[ ! -e $folder/shards/$i.json ]]; do i=$((i + 1)); done
    if ((i > first)); then list+=,$first; fi
    if ((i > first + 1)); then list+=-$((i - 1)); fi
  done
  echo "${list#,}"
}

submit() {
  local resume=false options=(--parsable --export=ALL)
  while [[ ${1-} == -* ]]; do
    case $1 in
      --resume) resume=true ;;
      -h | --help) usage ;;
      *) options+=("$1") ;;
    esac
    shift
  done
  [[ ${2-} =~ ^[1-9][0-9]{0,5}$ ]] || usage
  local folder=$1 shards=$2
  shift 2
  [[ -z ${SLURM_ARRAY_TASK_ID-} ]] || fail "this script submits the array itself; run it without sbatch"
  command -v escrowsim >/dev/null || fail "escrowsim is not on the PATH; put it where the nodes see it too"
  command -v sbatch >/dev/null || fail "sbatch is not on the PATH; run this on a login node"
  mkdir -p "$folder/shards" "$folder/logs" || exit 2

  # Left-over shards of another sweep must not pass for this one's.
  local arguments
  arguments=$(printf '%q ' "$shards" "$@")
  if $resume; then
    [[ -e $folder/arguments && $arguments == "$(<"$folder/arguments")" ]] ||
      fail "$folder holds no sweep with these arguments; give those in $folder/arguments"
  elif [[ -n $(ls "$folder/shards") ]]; then
    fail "$folder holds shards already; name a new folder, or finish that sweep with --resume"
  fi
  echo "$arguments" >"$folder/arguments"
  rm -f "$folder"/{result.json,junit.xml,summary.txt,status}

  local tasks array output=${folder//%/%%} merge_options=(--wait --cpus-per-task=1)
  tasks=$(absent_shards "$folder" "$shards")
  if [[ -n $tasks ]]; then
    array=$(sbatch "${options[@]}" --array="$tasks" --output="$output/logs/%a.txt" \
      "$0" --in-task "$folder" "$shards" "$@") || exit 2
    echo "Job ${array%%;*} runs shards $tasks of $shards. Ctrl-C ends only the wait." >&2
    # Not afterok: a shard that finds a bug exits 1, and merge is what names a lost one.
    merge_options+=(--dependency="afterany:${array%%;*}")
  fi
  sbatch "${options[@]}" "${merge_options[@]}" --output="$output/summary.txt" \
    "$0" --in-merge "$folder" >/dev/null || true
  report "$folder"
}

report() {
  local folder=$1 status
  [[ -s $folder/status ]] || fail "the job that merges did not finish; run this again with --resume"
  status=$(<"$folder/status")
  if ((status == 2)); then
    cat "$folder/summary.txt" >&2
    fail "see $folder/logs for what happened; with --resume, only the shards that have no file run again"
  fi
  cat "$folder/summary.txt"
  exit "$status"
}

case ${1-} in
  --in-task) sweep_one_shard "${@:2}" ;;
  --in-merge) merge_shards "${@:2}" ;;
  *) submit "$@" ;;
esac
