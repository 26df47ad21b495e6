name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # With micromamba, libtorch and the linter come prebuilt from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/frugal
            ~/.cache/frugal-ci
          key: tools-${{ runner.arch }}-${{ hashFiles('.ci/run', 'internal/libtorch/**', 'internal/cgo/shim/**') }}
      - name: Allow user namespaces, without which the tests of full disks are skipped
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
