---
# A file of its own, because older releases of Ansible ignore a condition on this task.
- name: Run the handlers now
  ansible.builtin.meta: flush_handlers
