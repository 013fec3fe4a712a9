---
# Take back the last run, or -e nodemend_undo_run=ID. -e nodemend_undo_list=true only shows the history.
- name: Find the last run
  hosts: all
  gather_facts: false
  tags: [always]
  any_errors_fatal: true
  tasks:
    - name: Read the history
      nodemend.gpu.check:
        plan: history
      become: true
      register: __nodemend_history

    # All hosts undo the same run. If each chose its own last one, repeating an interrupted undo would take back a
    # second, older run on the hosts that were already done.
    - name: Choose the newest of all hosts  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __nodemend_choice: >-
          {{ ansible_play_hosts | map('extract', hostvars, '__nodemend_history')
          | nodemend.gpu.run_to_undo(ansible_play_hosts) }}
      run_once: true

    - name: Say why an older run must wait  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ __nodemend_choice.note }}"
      run_once: true
      when: __nodemend_choice.note | length > 0 and not nodemend_undo_run | default(none)

- name: Undo the run
  ansible.builtin.import_playbook: rollout.yml
  vars:
    __nodemend_task: undo
    # Prefer the run that the user approved. After the prompt, the command runs this playbook again on only the hosts
    # that have work, and among those a different run may be the newest.
    __nodemend_last_run: "{{ __nodemend_approved[inventory_hostname].ids[0] | default(__nodemend_choice.run) }}"
