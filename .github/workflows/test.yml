---
# This workflow has not run yet, and neither has any test on the Ubuntu and Rocky images that it adds.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  debian:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-vm, replay, full-integration, full-vm, lab-cleanup, scenario-default]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # For Kubernetes and the oldest Pythons.
      - uses: mamba-org/setup-micromamba@v2
      - run: make ${{ matrix.target }}

  other-images:
    name: Scenarios on ${{ matrix.image }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The scenarios plant their faults with Debian's paths and packages, so these jobs report without blocking.
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        # Short names, which podman resolves through its own list of aliases.
        image: ["ubuntu:22.04", "ubuntu:24.04", "rockylinux:9"]
    env:
      LAB_IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make --keep-going scenario-memlock scenario-slurmd scenario-rdma
