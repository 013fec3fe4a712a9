---
# Take back each host's last run, or -e nodemend_undo_run=ID. -e nodemend_undo_list=true only shows the history.
- name: Undo a run
  ansible.builtin.import_playbook: rollout.yml
  vars:
    __nodemend_task: undo
