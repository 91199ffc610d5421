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
runs:
  using: composite
  steps:
    - name: Identify this version
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sources=$(find Cargo.* cli conformance guards languages probe registry report sandbox -type f | sort | git hash-object --stdin-paths)
        echo "hash=$(git hash-object --stdin <<<"$sources")" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/upheld
        key: upheld-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}
    - name: Build upheld
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        [ -x "$RUNNER_TEMP/upheld/bin/upheld" ] || cargo install --locked --path cli --root "$RUNNER_TEMP/upheld"
    - name: Run upheld
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGS: ${{ inputs.args }}
      run: |
        scratch=$(mktemp -d "$RUNNER_TEMP/upheld-run.XXXXXX")
        printf '%s --report "%s" %s' "$COMMAND" "$scratch/summary.md" "$ARGS" | xargs printf '%s\0' >"$scratch/words"
        words=()
        while IFS= read -r -d '' word; do words+=("$word"); done <"$scratch/words"
        status=0
        "$RUNNER_TEMP/upheld/bin/upheld" "${words[@]}" || status=$?
        [ ! -f "$scratch/summary.md" ] || cat "$scratch/summary.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
