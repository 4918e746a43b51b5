name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # Debian has Chromium and the other programs that the tests drive as plain packages.
    container: python:3.11-bookworm
    timeout-minutes: 30
    env:
      # torch's CPU build is far smaller than the default one.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
