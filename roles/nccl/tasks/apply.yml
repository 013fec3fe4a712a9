---
# First, so that a release which is not available fails before anything has changed.
- name: Install the pinned release and hold it
  nodemend.gpu.nccl_pin:
    run: "{{ maintenance_run }}"
    version: "{{ maintenance_run.policy.nccl_version }}"
  when: maintenance_todo.keys() | intersect(['nccl.pin', 'nccl.known_bugs', 'nccl.cuda']) | length > 0

- name: Keep the settings in nccl.conf
  nodemend.gpu.nccl_conf:
    run: "{{ maintenance_run }}"
    settings: "{{ maintenance_run.policy.nccl_settings }}"
  when: "'nccl.settings' in maintenance_todo"
