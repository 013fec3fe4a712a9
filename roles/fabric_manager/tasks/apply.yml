---
- name: Start Fabric Manager at boot
  nodemend.gpu.fabric_manager_enable:
    run: "{{ maintenance_run }}"
  when: "'fabric_manager.service' in maintenance_todo"
