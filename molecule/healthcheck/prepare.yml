---
- name: Make the places that node_exporter and NHC would bring
  hosts: timer:nhc
  gather_facts: false
  tasks:
    - name: Make them
      ansible.builtin.shell: |
        mkdir -p /var/lib/prometheus/node-exporter /etc/nhc/scripts
        printf '* || check_fs_mount_rw -f /' >/etc/nhc/nhc.conf
      changed_when: true
