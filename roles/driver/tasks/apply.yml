---
- name: Leave the GPUs to the NVIDIA driver
  nodemend.gpu.nouveau_blacklist:
    run: "{{ maintenance_run }}"
  when: "'blacklist' in maintenance_todo.get('driver.nouveau', {})"
