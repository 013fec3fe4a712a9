---
- name: Repair the fleet
  ansible.builtin.import_playbook: nodemend.gpu.repair
