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

    # With each host's own last run, repeating an interrupted undo would take a second from the hosts it had done.
    - name: Choose the newest of all hosts  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __nodemend_last_run: "{{ __nodemend_last_runs | map(attribute='run') | list | last | default('') }}"
      vars:
        __nodemend_last_runs: >-
          {{ ansible_play_hosts | map('extract', hostvars, '__nodemend_history')
          | selectattr('last_run', 'defined') | map(attribute='last_run') | sort(attribute='started') }}
      run_once: true

- name: Undo the run
  ansible.builtin.import_playbook: rollout.yml
  vars:
    __nodemend_task: undo
