---
namespace: nodemend
name: gpu
version: 0.2.0
description: Find and repair the node configuration that breaks multi-GPU (NCCL) jobs
readme: README.md
authors:
  - The nodemend maintainers
license:
  - GPL-3.0-or-later
tags: [linux, infrastructure, gpu, hpc, nccl, rdma, slurm]
build_ignore:
  - ".*"
  - ansible.cfg
  - benchmarks
  - constraints.txt
  - dist
  - docs/report.png
  - Makefile
  - molecule
  - pyproject.toml
  - src
  - tests
  - tools
