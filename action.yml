name: dyetest
description: Tells what a pull request does to the figures of a dbt project, and fails one that adds a risk.

inputs:
  project-dir:
    description: The dbt project's folder, from the root of the repository.
    default: "."
  base:
    description: The commit to compare with. By default, the one that the pull request is merged into.
    default: ""
  arguments:
    description: Flags for dyetest, one on each line, such as --max-faults=60.
    default: ""
  gates:
    description: What fails the job, one flag on each line. A limit such as --fail-under=0.8 is for the whole project's faults.
    default: --fail-on-new-risk
  mutant-gates:
    description: Limits for the mutants on the changed lines, one flag on each line, such as --min-damage-stopped=0.9.
    default: ""
  samples:
    description: Whether the reports may show values from the data (true or false).
    default: "false"
  data-version:
    description: Any text. When it changes, the cache starts anew.
    default: ""

outputs:
  results:
    description: The folder with summary.md, junit.xml, report.html and results.json.
    value: ${{ steps.prepare.outputs.results }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/pull_request.sh" prepare
      env:
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SAMPLES: ${{ inputs.samples }}
        INPUT_DATA_VERSION: ${{ inputs.data-version }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
    - uses: actions/cache/restore@v4
      with:
        key: ${{ steps.prepare.outputs.key }}
        restore-keys: ${{ steps.prepare.outputs.any-key }}
        path: ${{ steps.prepare.outputs.cache }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/pull_request.sh" grade
      env:
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_BASE: ${{ steps.prepare.outputs.base }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_GATES: ${{ inputs.gates }}
        INPUT_MUTANT_GATES: ${{ inputs.mutant-gates }}
        INPUT_SAMPLES: ${{ inputs.samples }}
    # Also after a failed gate, so that the next push to that pull request finds it.
    - if: always() && steps.prepare.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.cache }}
