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

- name: Make a B200 whose kernel has not loaded ib_umad
  hosts: b200
  gather_facts: false
  tasks:
    - name: Mark an adapter as the bridge, and install stand-ins for the module, nvlsm and ibstat
      ansible.builtin.shell:
        cmd: |
          set -e
          echo SMDL=SW_MNG >/sys/class/infiniband/mlx5_1/device/vpd
          mkdir -p /opt/stand-in-modules/ib_umad
          echo ib_core >/opt/stand-in-modules/ib_umad/depends
          rm -r /sys/module/ib_umad
          install -D /bin/true /opt/nvidia/nvlsm/sbin/nvlsm
          install /bin/true /usr/local/sbin/ibstat
        creates: /opt/nvidia/nvlsm
