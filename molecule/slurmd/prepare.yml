---
- name: Install the stand-ins of the node with GPUs
  hosts: early
  gather_facts: false
  tasks:
    - name: Stand in for mknod
      ansible.builtin.script: ../_shared/files/plant-device-stand-ins.sh
      changed_when: true

    - name: Stand in for nvidia-smi
      ansible.builtin.copy:
        src: stand-in-nvidia-smi
        dest: /usr/bin/nvidia-smi
        mode: "0755"

- name: Plant a different state on each node
  hosts: all
  gather_facts: false
  tasks:
    - name: Run the node's part of the script
      ansible.builtin.script: plant.sh {{ inventory_hostname }}
      changed_when: true
