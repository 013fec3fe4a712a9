---
- name: Use a role on every host at once, as a careless play would
  hosts: broken
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.memlock
