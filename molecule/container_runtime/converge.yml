---
- name: Repair the container runtime
  hosts: all
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.container_runtime
