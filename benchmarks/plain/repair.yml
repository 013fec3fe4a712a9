---
- name: Make the same edits with stock modules, on all hosts at once and without a check or a journal
  hosts: compute
  become: true
  tasks:
    - name: Raise the limit for logins
      ansible.builtin.copy:
        dest: /etc/security/limits.d/zz-memlock.conf
        content: "* - memlock 8192\nroot - memlock 8192\n"
        mode: "0644"

    - name: Create the drop-in directory
      ansible.builtin.file:
        path: /etc/systemd/system/slurmd.service.d
        state: directory
        mode: "0755"

    - name: Raise slurmd's limit
      ansible.builtin.copy:
        dest: /etc/systemd/system/slurmd.service.d/zz-memlock.conf
        content: "[Service]\nLimitMEMLOCK=8192K\n"
        mode: "0644"
      notify: Restart slurmd

  handlers:
    - name: Restart slurmd
      ansible.builtin.systemd_service:
        name: slurmd
        state: restarted
        daemon_reload: true
