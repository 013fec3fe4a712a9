---
- name: Give the GPU to nouveau
  hosts: nouveau
  gather_facts: false
  tasks:
    - name: Install the stand-in for update-initramfs
      ansible.builtin.copy:
        src: stand-in-update-initramfs
        dest: /usr/local/sbin/update-initramfs
        mode: "0755"

    - name: Bind the stand-in GPU, and list a stand-in for NVIDIA's module
      ansible.builtin.shell: |
        set -e
        ln -s /sys/bus/pci/drivers/nouveau /sys/bus/pci/devices/0000:01:00.0/driver
        mkdir -p /boot /etc/modprobe.d "/lib/modules/$(uname -r)"
        echo 'updates/dkms/nvidia.ko:' >"/lib/modules/$(uname -r)/modules.dep"
        update-initramfs
      changed_when: true

- name: Leave a node as it is before anything has used a GPU
  hosts: hgx
  gather_facts: false
  tasks:
    - name: Stand in for mknod
      ansible.builtin.script: ../_shared/files/plant-device-stand-ins.sh
      changed_when: true

    - name: Install the stand-in for nvidia_uvm without loading it, and remove device files
      ansible.builtin.shell: |
        set -e
        mkdir -p /opt/stand-in-modules/nvidia_uvm "/lib/modules/$(uname -r)"
        echo nvidia >/opt/stand-in-modules/nvidia_uvm/depends
        echo 'updates/dkms/nvidia-uvm.ko:' >>"/lib/modules/$(uname -r)/modules.dep"
        rm -r /sys/module/nvidia_uvm /dev/nvidia-uvm /dev/nvidia1
      changed_when: true
