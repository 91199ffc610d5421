# `language: rust` cannot install from a workspace, so a script downloads or builds the pinned revision.
- id: upheld
  name: upheld check
  description: Checks that the source, the docs and the registry agree. On first use, a release is downloaded and any other revision is built with cargo.
  entry: scripts/run check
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
