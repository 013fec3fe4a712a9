---
# The base of every scenario; docs/testing.md explains it. A scenario's molecule.yml adds its platforms.

# A copy of the collection under ~/.ansible would silently win over this checkout.
prerun: false

driver:
  name: default

ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
      gathering: explicit
      host_key_checking: true
  env:
    PYTHONPATH: ${MOLECULE_PROJECT_DIRECTORY}/tests
  playbooks:
    create: ../_shared/create.yml
    destroy: ../_shared/destroy.yml

verifier:
  name: testinfra
  options:
    verbose: true

scenario:
  create_sequence: [create, prepare]
  converge_sequence: [create, prepare, converge]
  check_sequence: [create, prepare, check, destroy]
  destroy_sequence: [destroy]
  test_sequence:
    - destroy
    - create
    - prepare
    - verify ../_shared/dry_run
    - converge
    - idempotence
    - verify
    - verify ../_shared/undo
    - destroy
