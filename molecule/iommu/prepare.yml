---
- name: Give each node a boot loader that leaves the IOMMU translating
  hosts: all
  gather_facts: false
  tasks:
    - name: Stand in for grub-probe
      ansible.builtin.copy:
        src: stand-in-grub-probe
        dest: /usr/sbin/grub-probe
        mode: "0755"
      when: "'grub' in group_names"

    - name: Generate the boot entries
      ansible.builtin.script: "{{ 'install-grub.sh' if 'grub' in group_names else 'install-entries.sh' }}"
