---
- name: Take away the RDMA modules
  hosts: debian12
  gather_facts: false
  tasks:
    - name: Install the stand-in modprobe
      ansible.builtin.copy:
        src: ../_shared/files/stand-in-modprobe
        dest: /usr/local/sbin/modprobe
        mode: "0755"

    - name: Hand what each module makes to its stand-in
      ansible.builtin.shell:
        cmd: |
          set -e
          mkdir -p /opt/stand-in-modules
          cd /opt/stand-in-modules
          mkdir -p mlx5_ib/root/sys/class ib_uverbs/root/sys/class ib_uverbs/root/dev
          touch mlx5_ib/depends ib_uverbs/depends
          mv /sys/class/infiniband mlx5_ib/root/sys/class/
          mv /sys/class/infiniband_verbs ib_uverbs/root/sys/class/
          mv /dev/infiniband ib_uverbs/root/dev/
          rm -r /sys/module/mlx5_ib /sys/module/ib_uverbs
        creates: /opt/stand-in-modules
