---
- name: Leave the GPUs to the NVIDIA driver
  nodemend.gpu.nouveau_blacklist:
    run: "{{ maintenance_run }}"
  when: "'blacklist' in maintenance_todo.get('driver.nouveau', {})"

- name: Provide nvidia_uvm and the device files, now and at boot
  nodemend.gpu.gpu_device_files:
    run: "{{ maintenance_run }}"
  when: "'driver.uvm' in maintenance_todo or 'driver.devices' in maintenance_todo"

- name: Keep the GPUs in persistence mode
  nodemend.gpu.gpu_persistence:
    run: "{{ maintenance_run }}"
  when: "'driver.persistence' in maintenance_todo"
