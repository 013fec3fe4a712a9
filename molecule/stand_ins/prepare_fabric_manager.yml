---
- name: Install Fabric Manager as its package does, neither enabled nor started
  hosts: hgx
  gather_facts: false
  tasks:
    - name: Install the stand-in program
      ansible.builtin.copy:
        src: stand-in-fabricmanager
        dest: /usr/bin/nv-fabricmanager
        mode: "0755"

    - name: Install its unit
      ansible.builtin.copy:
        dest: /usr/lib/systemd/system/nvidia-fabricmanager.service
        content: |
          [Unit]
          Description=Stand-in for NVIDIA Fabric Manager

          [Service]
          Type=forking
          ExecStart=/usr/bin/nv-fabricmanager

          [Install]
          WantedBy=multi-user.target
        mode: "0644"
