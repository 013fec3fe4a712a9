---
# An image for AWX or ansible-navigator; docs/integrations.md says how to build it.
version: 3
images:
  base_image:
    name: rockylinux:9
dependencies:
  python_interpreter:
    package_system: python3.11
    python_path: /usr/bin/python3.11
  ansible_core:
    package_pip: ansible-core>=2.16
  ansible_runner:
    package_pip: ansible-runner
  system:
    - openssh-clients
  galaxy:
    collections:
      - source: nodemend-gpu.tar.gz
        type: file
additional_build_files:
  - src: nodemend-gpu.tar.gz
    dest: collection
additional_build_steps:
  prepend_galaxy:
    - COPY _build/collection/nodemend-gpu.tar.gz /build/nodemend-gpu.tar.gz
