---
- name: Repair Fabric Manager
  hosts: all
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.fabric_manager
