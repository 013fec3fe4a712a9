---
- name: Record the GPUs that the reboot is to reset
  nodemend.gpu.gpu_reset:
    run: "{{ maintenance_run }}"
    gpus: "{{ __hardware_resets | flatten }}"
  vars:
    __hardware_resets: >-
      {{ maintenance_todo.values() | selectattr('reset', 'defined') | map(attribute='reset') | list }}
  when: __hardware_resets | length > 0
