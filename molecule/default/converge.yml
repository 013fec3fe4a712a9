---
- name: Reach every node
  hosts: all
  gather_facts: false
  tasks:
    - name: Run a module
      ansible.builtin.ping:
