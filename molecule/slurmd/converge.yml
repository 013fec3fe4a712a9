---
- name: Repair slurmd
  hosts: all:!early
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.slurmd

- name: Repair slurmd's order and the persistence mode, in one run
  hosts: early
  gather_facts: false
  vars:
    nodemend_only: [slurmd, driver.persistence]  # a warning is repaired only when named
  tasks:
    - name: Run the roles
      ansible.builtin.include_role:
        name: nodemend.gpu.maintenance
