#!/usr/bin/env bash
# The steps of action.yml: prepare, base and compare. Inputs come as environment variables, and are never evaluated.
set -euo pipefail

project=${INPUT_PROJECT_DIR:-.}
work=$RUNNER_TEMP/dyetest-$(git hash-object --stdin <<<"$project")

fail() {
  printf '## dyetest could not compare\n\n%s\n' "$1" | tee -a "$GITHUB_STEP_SUMMARY" >&2
  exit "${2:-2}"
}

# What earlier steps of the job made, such as a DuckDB file or profiles.yml. Both runs need it.
untracked_files() {
  git ls-files -z --others -x target/ -x logs/ -x dbt_packages/ -x .venv/ -x venv/ -x node_modules/ \
    -x __pycache__/ -x .user.yml
}

install_packages() {
  if [[ ! -d $project/dbt_packages && (-f $project/packages.yml || -f $project/dependencies.yml) ]]; then
    dbt deps --project-dir "$project" || fail "dbt deps failed. The job's log says why."
  fi
}

# Takes the output folder, and further flags as lines of text.
grade() {
  local flag flags=("--project-dir=$project" "--out=$1")
  [[ ${INPUT_SAMPLES:-false} == true ]] && flags+=(--samples) || flags+=(--no-samples)
  while read -r flag; do
    [[ -z $flag ]] || flags+=("$flag")
  done <<<"${INPUT_ARGUMENTS:-}"$'\n'"${2:-}"
  dyetest run "${flags[@]}"
}

base_commit() {
  local base=${INPUT_BASE:-} parents
  if [[ -z $base ]]; then
    # GitHub checks out a merge into the base branch's newest commit, which the event may not know yet.
    read -ra parents <<<"$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ')"
    base=${PULL_REQUEST_BASE:-}
    [[ ${parents[1]:-none} != "${PULL_REQUEST_HEAD:-}" ]] || base=${parents[0]}
  fi
  [[ -n $base ]] || fail "This is no pull request. Name a commit to compare with in the input 'base'."
  git rev-parse --quiet --verify --end-of-options "$base^{commit}" && return
  git fetch --quiet --no-tags --depth=1 --end-of-options origin "$base" ||
    fail "The base commit could not be fetched. Check the input 'base', or check out with 'fetch-depth: 0'."
  git rev-parse 'FETCH_HEAD^{commit}'
}

# Under pull_request_target, GitHub checks out the base branch, which would be compared with itself.
check_has_the_change() {
  local head=${PULL_REQUEST_HEAD:-}
  if [[ -n $head ]]; then
    git cat-file commit HEAD | sed '/^$/,$d' | grep -Fx "parent $head" >/dev/null ||
      git merge-base --is-ancestor "$head" HEAD 2>/dev/null ||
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
  check_has_the_change "$base"
  # A warehouse's data can't be seen from here, so a baseline lasts for a day at most.
  key=$({
    printf '%s\0' "$project" "${INPUT_ARGUMENTS:-}" "${INPUT_SAMPLES:-}" "${INPUT_DATA_VERSION:-}" "$(date -u +%F)"
    python -I -c 'from importlib.metadata import distributions as d; print(sorted((p.name, p.version) for p in d()))'
    untracked_files | while IFS= read -rd '' file; do [[ ! -f $file ]] || git hash-object -- "$file"; done
  } | git hash-object --stdin)
  rm -rf "$work"
  printf '%s\n' "base=$base" "key=dyetest-$base-$key" "baseline=$work/baseline" "results=$work/results" >>"$GITHUB_OUTPUT"
}

base() {
  mkdir -p "$work/checkout" "$work/baseline"
  untracked_files | tar --null -T - -cf - | tar -xf - -C "$work/checkout"
  GIT_INDEX_FILE=$work/index git read-tree "$INPUT_BASE"
  GIT_INDEX_FILE=$work/index git checkout-index --all --force --prefix="$work/checkout/"
  cd "$work/checkout"
  [[ -f $project/dbt_project.yml ]] ||
    fail "The base commit has no dbt project in that folder. The action can compare once this pull request is merged."
  install_packages
  grade "$work/baseline" || fail "The base commit could not be graded. The job's log says why." $?
}

compare() {
  local status=0
  install_packages
  grade "$work/results" "--against=$work/baseline/results.json"$'\n'"${INPUT_GATES:-}" || status=$?
  [[ -f $work/results/summary.md ]] || fail "The pull request could not be graded. The job's log says why." "$status"
  cat "$work/results/summary.md" >>"$GITHUB_STEP_SUMMARY"
  exit "$status"
}

case ${1:-} in
  prepare) prepare ;;
  base) base ;;
  compare) compare ;;
  *) fail "Name a step: prepare, base or compare." ;;
esac
