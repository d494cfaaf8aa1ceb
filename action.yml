name: dyetest
description: Fails a pull request after which bad data would do more damage to a dbt project without a test noticing.

inputs:
  project-dir:
    description: The dbt project's folder, from the root of the repository.
    default: "."
  base:
    description: The commit to compare with. By default, the one that the pull request is merged into.
    default: ""
  arguments:
    description: Flags for both runs, one on each line, such as --max-faults=60.
    default: ""
  gates:
    description: Flags for the pull request's run only, one on each line.
    default: --fail-on-new-risk
  samples:
    description: Whether the reports may show values from the data (true or false).
    default: "false"
  data-version:
    description: Any text that changes when the data in your warehouse does. The base is then graded again.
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
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_SAMPLES: ${{ inputs.samples }}
        INPUT_DATA_VERSION: ${{ inputs.data-version }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.baseline }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/pull_request.sh" base
      env:
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_BASE: ${{ steps.prepare.outputs.base }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_SAMPLES: ${{ inputs.samples }}
    # Saved before the comparison, so that the next push to a pull request that failed finds it too.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.baseline }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/pull_request.sh" compare
      env:
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_GATES: ${{ inputs.gates }}
        INPUT_SAMPLES: ${{ inputs.samples }}
