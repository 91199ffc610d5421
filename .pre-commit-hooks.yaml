# `language: rust` cannot install from a workspace, so a script builds the pinned revision.
- id: upheld
  name: upheld check
  description: Checks that the source, the docs and the registry agree. Built with cargo on first use.
  entry: scripts/run-from-source check
  language: script
  pass_filenames: false
  always_run: true

- id: upheld-installed
  name: upheld check
  description: The same, with the upheld that is on PATH.
  entry: upheld check
  language: system
  pass_filenames: false
  always_run: true
