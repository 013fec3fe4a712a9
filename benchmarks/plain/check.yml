---
# It reads what the checks read on the benchmark's nodes and judges none of it, in a module call per subject.
- name: Read the same things with stock modules
  hosts: all
  become: true
  tasks:
    - name: List the packages
      ansible.builtin.package_facts:

    - name: Ask systemd about the daemons
      ansible.builtin.systemd_service:
        name: "{{ item }}"
      loop: [slurmd, docker, containerd, nvidia-fabricmanager]

    - name: Read single files
      ansible.builtin.slurp:
        src: "{{ item }}"
      loop: [/proc/1/limits, /proc/driver/nvidia/version, /etc/systemd/logind.conf, /etc/pam.d/sshd]

    - name: Look for the files that may be absent
      ansible.builtin.stat:
        path: "{{ item }}"
      loop: [/etc/nccl.conf, /etc/docker/daemon.json, /etc/slurm/slurm.conf, /dev/shm]

    - name: List the RDMA device files, the providers and the kernel modules
      ansible.builtin.find:
        paths: [/dev/infiniband, /etc/libibverbs.d, /sys/module]
        file_type: any

    - name: Read groups of files, and ask the tools
      ansible.builtin.shell: "{{ item }}"  # noqa: command-instead-of-shell
      changed_when: false
      loop:
        - grep -rH . /etc/security/limits.conf /etc/security/limits.d
        - cd /sys/bus/pci/devices && grep -H . */vendor */device */class
        - grep -H . /sys/bus/pci/devices/*/iommu_group/type
        - od -An -tx1 /sys/bus/pci/devices/*/config
        - grep -H . /sys/class/infiniband/*/ports/*/state
        - python3 -c 'import ctypes; ctypes.CDLL("libibverbs.so.1").ibv_get_device_list(None)'
        - /sbin/ldconfig -p
        - journalctl --dmesg --boot
