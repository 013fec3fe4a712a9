---
- name: Plant a different state on each node
  hosts: all
  gather_facts: false
  tasks:
    - name: Run the node's part of the script
      ansible.builtin.script: plant.sh {{ inventory_hostname }}
      changed_when: true
