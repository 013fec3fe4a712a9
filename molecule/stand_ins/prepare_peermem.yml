---
- name: Install nvidia-peermem without loading it
  hosts: hgx:dmabuf
  gather_facts: false
  tasks:
    - name: Install the stand-in modprobe
      ansible.builtin.copy:
        src: ../_shared/files/stand-in-modprobe
        dest: /usr/local/sbin/modprobe
        mode: "0755"

    - name: Install the stand-in module
      ansible.builtin.shell:
        cmd: |
          mkdir -p /opt/stand-in-modules/nvidia_peermem
          echo ib_core ib_uverbs nvidia >/opt/stand-in-modules/nvidia_peermem/depends
        creates: /opt/stand-in-modules/nvidia_peermem

    - name: Run the open kernel modules
      ansible.builtin.replace:
        path: /proc/driver/nvidia/version
        regexp: x86_64 Kernel Module
        replace: Open Kernel Module for x86_64
      when: inventory_hostname == 'dmabuf'
