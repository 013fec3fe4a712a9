---
- name: Plant a low limit in a slurmd whose restart would end its jobs
  hosts: broken
  gather_facts: false
  tasks:
    - name: Create the drop-in directory
      ansible.builtin.file:
        path: /etc/systemd/system/slurmd.service.d
        state: directory
        mode: "0755"

    - name: Write the drop-in
      ansible.builtin.copy:
        dest: /etc/systemd/system/slurmd.service.d/override.conf
        content: |
          [Service]
          LimitMEMLOCK=64K
          KillMode=control-group
        mode: "0644"

    - name: Restart slurmd
      ansible.builtin.systemd_service:
        name: slurmd
        state: restarted
        daemon_reload: true
