---
- name: Take the GPUs from nouveau, and provide nvidia_uvm and the device files
  hosts: nouveau:hgx
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.driver

- name: Repair Fabric Manager
  hosts: hgx
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.fabric_manager

- name: Repair peermem
  hosts: hgx:dmabuf
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.peermem

- name: Repair shared memory
  hosts: hgx
  gather_facts: false
  vars:
    shm_size: 2G
    nodemend_only: [shm, shm.docker]  # a warning is repaired only when named
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.shm
