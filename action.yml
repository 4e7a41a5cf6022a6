name: holdfast check
description: Tells whether the cluster will take a pull request, and what the merge will destroy
branding: {icon: anchor, color: blue}

inputs:
  paths:
    description: Files and folders to check, one a line
    default: .
  base:
    description: The Git ref that earlier versions come from. By default, the base of the pull request or merge group
    default: ""
  policies:
    description: Files and folders of policies and CRDs, one a line
    default: ""
  fetch:
    description: Whether remote bases and charts may be downloaded
    default: "true"
  args:
    description: More flags for `holdfast check`, separated by spaces
    default: ""

runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository || github.repository }}
      run: |
        echo "$RUNNER_TEMP/holdfast/bin" >>"$GITHUB_PATH"
        status=0
        "$GITHUB_ACTION_PATH/scripts/download" "$GITHUB_SERVER_URL/$REPOSITORY" "$RUNNER_TEMP/holdfast" || status=$?
        if ((status != 3)); then exit "$status"; fi
        echo "unreleased=$("$GITHUB_ACTION_PATH/scripts/source-digest")" >>"$GITHUB_OUTPUT"

    # Saved at once, because actions/cache alone saves nothing in a job that the check fails.
    - id: cache
      if: steps.release.outputs.unreleased
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/holdfast
        key: holdfast-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.unreleased }}
    - if: steps.release.outputs.unreleased && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install stable --profile minimal --no-self-update
        cargo +stable install --locked --path . --root "$RUNNER_TEMP/holdfast"
    - if: steps.release.outputs.unreleased && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/holdfast
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        POLICIES: ${{ inputs.policies }}
        FETCH: ${{ inputs.fetch }}
        ARGS: ${{ inputs.args }}
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
