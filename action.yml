name: holdfast check
description: Fails a pull request that changes an immutable Kubernetes field, on the offending line
branding: {icon: anchor, color: blue}

inputs:
  paths:
    description: Files and folders of manifests, one a line
    default: .
  base:
    description: The Git ref that earlier versions come from. Empty judges every object as new
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || '' }}
  policies:
    description: Files and folders of policies and CRDs, one a line
    default: ""
  args:
    description: More flags for `holdfast check`, separated by spaces
    default: ""

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        digest=$(find Cargo.toml Cargo.lock crates src policies -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/holdfast/bin" >>"$GITHUB_PATH"

    # Saved at once, because actions/cache alone saves nothing in a job that the check fails.
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/holdfast
        key: holdfast-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install stable --profile minimal --no-self-update
        cargo +stable install --locked --path . --root "$RUNNER_TEMP/holdfast"
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/holdfast
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # The inputs go through the environment, so that none of them is ever read as shell.
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        POLICIES: ${{ inputs.policies }}
        ARGS: ${{ inputs.args }}
      run: |
        read -rd '' -a words <<<"$ARGS" || true
        [[ -z $BASE ]] || words+=("--git-base=$BASE")
        while IFS= read -r path; do [[ -z $path ]] || words+=("--policies=$path"); done <<<"$POLICIES"
        words+=(--)
        while IFS= read -r path; do [[ -z $path ]] || words+=("$path"); done <<<"$PATHS"
        holdfast check --output github "${words[@]}"
