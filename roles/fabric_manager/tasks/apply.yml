---
- name: Load the kernel modules that Fabric Manager needs, now and at boot
  nodemend.gpu.kernel_modules:
    run: "{{ maintenance_run }}"
    names: "{{ maintenance_todo['fabric_manager.modules'].names }}"
    topic: "{{ maintenance_todo['fabric_manager.modules'].topic }}"
  when: "'fabric_manager.modules' in maintenance_todo"

- name: Start Fabric Manager at boot
  nodemend.gpu.fabric_manager_enable:
    run: "{{ maintenance_run }}"
  when: >-
    'fabric_manager.service' in maintenance_todo
    or maintenance_todo.get('fabric_manager.modules', {}).get('enable', false)
