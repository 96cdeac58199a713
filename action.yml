name: agent-build
description: Prove a pull request at no model cost, or build a labelled issue into one. See docs/action.md.

inputs:
  anthropic-api-key:
    description: The model's key. Only building an issue needs it.
  settings:
    description: The operator's settings, as YAML. See docs/configuration.md.
  github-token:
    description: Reads the pull request. For an issue, it also comments, pushes the branch and opens the pull request.
    default: ${{ github.token }}

# Every value reaches a script as a variable, so that no text is ever read as shell.
runs:
  using: composite
  steps:
    - id: prepare
      name: Set up the sandbox, and look for a released binary
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/prepare"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}

    - id: cache
      if: steps.prepare.outputs.key
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/agent-build/bin
        key: ${{ steps.prepare.outputs.key }}

    - name: Compile agent-build
      if: steps.prepare.outputs.key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/compile"'

    # At once, since a job that ends red saves nothing afterwards.
    - if: steps.prepare.outputs.key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/agent-build/bin
        key: ${{ steps.prepare.outputs.key }}

    - name: Run agent-build
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/deploy/action/run"
      env:
        NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}
        COMMIT: ${{ github.event.pull_request.head.sha }}
        GH_TOKEN: ${{ inputs.github-token }}
        MODEL_KEY: ${{ inputs.anthropic-api-key }}
        SETTINGS: ${{ inputs.settings }}
