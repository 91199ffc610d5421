name: upheld
description: Finds flags and settings that do nothing, docs that no longer match the program, and violations of MCP.
inputs:
  command:
    description: The command, such as `check`, `probe`, `diff` or `mcp server`.
    default: check
  args:
    description: Its arguments. Quotes group words, and nothing is expanded.
    default: ""
  working-directory:
    description: Where it runs.
    default: "."
  binary:
    description: An upheld that is already installed, as a path or a name on PATH. Nothing is then downloaded or built.
    default: ""
runs:
  using: composite
  steps:
    - name: Identify this version
      if: inputs.binary == ''
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sources=$(find Cargo.* cli conformance guards languages probe registry report sandbox -type f | sort | git hash-object --stdin-paths)
        echo "hash=$(git hash-object --stdin <<<"$sources")" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      if: inputs.binary == ''
      with:
        path: ${{ runner.temp }}/upheld
        key: upheld-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}
    - name: Download or build upheld
      if: inputs.binary == ''
      shell: bash
      env:
        REPOSITORY: ${{ github.server_url }}/${{ github.action_repository }}
        REVISION: ${{ github.action_ref }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        # A cached binary may come from an image with a newer C library.
        "$RUNNER_TEMP/upheld/bin/upheld" --version 2>/dev/null && exit
        rm -rf "$RUNNER_TEMP/upheld"
        scripts/install "$RUNNER_TEMP/upheld" "$REPOSITORY" "$REVISION"
    - name: Run upheld
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGS: ${{ inputs.args }}
        BINARY: ${{ inputs.binary }}
      run: |
        scratch=$(mktemp -d "$RUNNER_TEMP/upheld-run.XXXXXX")
        printf '%s --report "%s" %s' "$COMMAND" "$scratch/summary.md" "$ARGS" | xargs printf '%s\0' >"$scratch/words"
        words=()
        while IFS= read -r -d '' word; do words+=("$word"); done <"$scratch/words"
        status=0
        "${BINARY:-$RUNNER_TEMP/upheld/bin/upheld}" "${words[@]}" || status=$?
        [ ! -f "$scratch/summary.md" ] || cat "$scratch/summary.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
