name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Every test and check. They need Debian's packages.
  debian:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: python:3.11-bookworm
      options: --init # so that processes which the tests kill are reaped
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          package-manager-cache: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # What a user does first, and the tests that need no Linux programs, with the browser that the system has.
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements/dev.txt
      - name: Choose Google Chrome, whose sandbox AppArmor allows
        if: runner.os == 'Linux'
        run: echo WEBHAND_BROWSER=google-chrome >>"$GITHUB_ENV"
      - name: Install webhand
        run: |
          python -m pip install --no-deps --require-hashes --requirement requirements/dev.txt
          python -m pip install --no-deps --editable .
      - run: webhand install
      - name: Run the tests
        env:
          PYTHONUTF8: "1" # the tests read and write their own files without naming an encoding
        run: >-
          pytest -n 2
          tests/agent tests/demo tests/policy tests/toolbox tests/tools tests/view
          tests/browser/actions tests/browser/core tests/browser/input
          tests/browser/context/test_downloads.py tests/browser/context/test_remote_files.py
          tests/cdp/test_connection.py tests/cdp/test_launch.py tests/cli/test_systems.py
          tests/mcp/test_client.py tests/mcp/test_command_line.py tests/script
