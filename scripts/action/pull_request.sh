#!/usr/bin/env bash
# The steps of action.yml: prepare and grade. Inputs come as environment variables, and are never evaluated.
set -euo pipefail

project=${INPUT_PROJECT_DIR:-.}
work=$RUNNER_TEMP/dyetest-$(git hash-object --stdin <<<"$project")

fail() {
  printf '## dyetest could not compare\n\n%s\n' "$1" | tee -a "$GITHUB_STEP_SUMMARY" >&2
  exit "${2:-2}"
}

install_packages() {
  if [[ ! -d $project/dbt_packages && (-f $project/packages.yml || -f $project/dependencies.yml) ]]; then
    dbt deps --project-dir "$project" || fail "dbt deps failed. The job's log says why."
  fi
}

base_commit() {
  local base=${INPUT_BASE:-} parents
  if [[ -z $base ]]; then
    # GitHub checks out a merge into the base branch's newest commit, which the event may not know yet.
    read -ra parents <<<"$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ')"
    base=${PULL_REQUEST_BASE:-}
    [[ ${parents[1]:-none} != "${PULL_REQUEST_HEAD:-}" ]] || base=${parents[0]}
  fi
  [[ -n $base ]] || return 0
  git rev-parse --quiet --verify --end-of-options "$base^{commit}" && return
  git fetch --quiet --no-tags --depth=1 --end-of-options origin "$base" ||
    fail "The base commit could not be fetched. Check the input 'base', or check out with 'fetch-depth: 0'."
  git rev-parse 'FETCH_HEAD^{commit}'
}

is_a_parent() {
  git cat-file commit HEAD | sed '/^$/,$d' | grep -Fx "parent $1" >/dev/null
}

# Under pull_request_target, GitHub checks out the base branch, which would be compared with itself.
check_has_the_change() {
  local head=${PULL_REQUEST_HEAD:-}
  if [[ -n $head ]]; then
    is_a_parent "$head" || git merge-base --is-ancestor "$head" HEAD 2>/dev/null ||
      fail "The checkout does not hold the pull request's change. Run this job on 'pull_request', not 'pull_request_target'."
  fi
  [[ $1 != "$(git rev-parse HEAD)" ]] || ! git diff --quiet HEAD ||
    fail "The base is the commit that is checked out, so there is no change to grade. Check the input 'base'."
}

prepare() {
  local base key
  command -v dyetest >/dev/null || fail "dyetest is not installed. Install it in an earlier step."
  [[ $project != /* && /$project/ != */../* && -f $project/dbt_project.yml ]] ||
    fail "The input 'project-dir' must name a folder with a dbt_project.yml, from the root of the repository."
  base=$(base_commit)
  if [[ -n $base ]]; then
    check_has_the_change "$base"
    is_a_parent "$base" || git merge-base "$base" HEAD >/dev/null || git fetch --quiet --no-tags --unshallow origin ||
      fail "The history since the base could not be fetched. Check out with 'fetch-depth: 0'."
  fi
  # The cache itself knows what still holds, so any earlier one will do. GitHub never replaces the one of a key.
  key=dyetest-$(printf '%s\0' "$project" "${INPUT_SAMPLES:-}" "${INPUT_DATA_VERSION:-}" | git hash-object --stdin)-
  rm -rf "$work"
  mkdir -p "$work"
  printf '%s\n' "base=$base" "any-key=$key" "key=$key$(git rev-parse HEAD)-$RANDOM$RANDOM" \
    "cache=$work/dyetest-cache.sqlite" "results=$work" >>"$GITHUB_OUTPUT"
}

status=0

graded() {
  local own=0
  rm -f "$work/summary.md"
  dyetest "$@" || own=$?
  [[ -f $work/summary.md ]] || fail "The project could not be graded. The job's log says why." "$own"
  cat "$work/summary.md" >>"$GITHUB_STEP_SUMMARY"
  ((own <= status)) || status=$own
}

grade() {
  local flag shared=("--project-dir=$project" "--out=$work") limits=() own=()
  install_packages
  [[ ${INPUT_SAMPLES:-false} == true ]] && shared+=(--samples) || shared+=(--no-samples)
  while read -r flag; do
    case $flag in
      '') ;;
      --fail-under* | --min-damage-* | --max-lag* | --max-false-alarms*) limits+=("$flag") ;;
      --fail-on-* | --max-mutants*) own+=("$flag") ;;
      *) shared+=("$flag") ;;
    esac
  done <<<"${INPUT_ARGUMENTS:-}"$'\n'"${INPUT_GATES:-}"
  while read -r flag; do
    [[ -z $flag ]] || own+=("$flag")
  done <<<"${INPUT_MUTANT_GATES:-}"
  # A pull request's cache serves only that pull request, so a push to the main branch fills the one that all share.
  if [[ -z ${INPUT_BASE:-} ]] || ((${#limits[@]})); then
    graded run "${shared[@]}" "${limits[@]}"
  fi
  if [[ -n ${INPUT_BASE:-} ]]; then
    graded review "--base=$INPUT_BASE" "${shared[@]}" "${own[@]}"
    cat "$work/annotations.txt"
  fi
  exit "$status"
}

case ${1:-} in
  prepare) prepare ;;
  grade) grade ;;
  *) fail "Name a step: prepare or grade." ;;
esac
