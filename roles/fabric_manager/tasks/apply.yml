---
- name: Load the kernel modules that Fabric Manager needs, now and at boot
  nodemend.gpu.kernel_modules:
    run: "{{ maintenance_run }}"
    names: "{{ __fabric_manager_modules.names }}"
    topic: "{{ __fabric_manager_modules.topic }}"
  vars:
    __fabric_manager_modules: >-
      {{ maintenance_todo.get('fabric_manager.modules') or maintenance_todo.get('fabric_manager.service', {}) }}
  when: "'names' in __fabric_manager_modules"

- name: Start Fabric Manager at boot
  nodemend.gpu.fabric_manager_enable:
    run: "{{ maintenance_run }}"
  when: "'fabric_manager.service' in maintenance_todo"
