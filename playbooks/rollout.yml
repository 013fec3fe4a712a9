---
# What repair.yml and undo.yml share. Run one of those.
# The nodemend command may set these:
#   __nodemend_reported  skip the final report, because the command prints its own
#   __nodemend_preview   plan, and change nothing
#   __nodemend_approved  for each host, the plan that the user accepted
#   __nodemend_areas     for each host, the areas that a job log points to
#   __nodemend_options   the variables of its command line, for a plan that is saved
- name: Check all nodes and plan
  hosts: all
  gather_facts: false
  tags: [always]
  # Only a wrong variable fails here, and then no host is changed. An unreachable host is a result.
  any_errors_fatal: true
  tasks:
    - name: Check
      nodemend.gpu.check:
        use_tags: true
        areas: "{{ __nodemend_areas[inventory_hostname] | default([]) }}"
        plan: "{{ __nodemend_task }}"
        undo_run: "{{ __nodemend_last_run | default('') }}"
      become: true
      register: __nodemend_check

    - name: Open the saved plan, if there is one  # noqa: run-once[task]
      nodemend.gpu.saved_plan:
        step: open
      run_once: true
      register: __nodemend_opened

    - name: Leave the nodes without work in peace
      ansible.builtin.meta: end_host
      when: "'queue' not in __nodemend_check or __nodemend_preview is defined"

    - name: Queue the nodes that have work
      ansible.builtin.group_by:
        key: nodemend_{{ __nodemend_task }}_{{ __nodemend_check.queue }}_{{ __nodemend_check.plan.disruption }}
        parents:
          - nodemend_{{ __nodemend_task }}_{{ __nodemend_check.queue }}
          - nodemend_{{ __nodemend_task }}
      # One at a time, so that each queue is in inventory order and the canary is predictable.
      throttle: 1
      changed_when: false

    - name: Show the plan  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: >-
          {{ groups['nodemend_' ~ __nodemend_task] | map('extract', hostvars, ['__nodemend_check', 'planned']) | list }}
      run_once: true

# These go first, because each one that returns to service makes room in the budget.
- name: Finish the nodes that earlier runs left out of service
  hosts: "{{ __nodemend_queues or '!all' }}"
  serial: "{{ '100%' if ansible_check_mode or not __nodemend_queues else __nodemend_batch }}"
  gather_facts: false
  tags: [always]
  vars:
    __nodemend_prefix: nodemend_{{ __nodemend_task | default('repair') }}
    __nodemend_queues: >-
      {{ [__nodemend_prefix ~ '_unfinished', __nodemend_prefix ~ '_failed'] | select('in', groups) | list }}
    # `serial` sees no host's variables, so the batch is that of the first host.
    __nodemend_first: "{{ hostvars[groups[__nodemend_queues[0]][0]]['__nodemend_check'] }}"
    __nodemend_batch: >-
      {{ [groups[__nodemend_prefix]] | nodemend.gpu.batches(__nodemend_first.policy.nodemend_batch) | max }}
  tasks:
    - name: Take the host's turn
      ansible.builtin.import_tasks: tasks/turn.yml

# Idle and busy nodes have separate queues. A batch moves in lockstep, so an idle node in a batch with a busy one would
# stay drained until the busy one's jobs ended.
- name: Roll over the idle nodes
  ansible.builtin.import_playbook: queue.yml
  vars:
    __nodemend_queue: idle

- name: Roll over the busy nodes
  ansible.builtin.import_playbook: queue.yml
  vars:
    __nodemend_queue: busy

- name: Return to the hosts that their own batch kept waiting
  hosts: "{{ __nodemend_group if __nodemend_group in groups else '!all' }}"
  serial: 1
  gather_facts: false
  tags: [always]
  vars:
    __nodemend_group: nodemend_{{ __nodemend_task | default('repair') }}_again
  tasks:
    - name: Take the host's turn
      ansible.builtin.import_tasks: tasks/turn.yml

- name: Save the plan
  hosts: "{{ 'all' if ansible_check_mode else '!all' }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Write the plan's file  # noqa: run-once[task]
      nodemend.gpu.saved_plan:
        step: save
      run_once: true
      when: __nodemend_check.policy.nodemend_save_plan is not none

- name: Report
  hosts: "{{ '!all' if __nodemend_reported is defined else 'all' }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Report, and fail where work remains
      ansible.builtin.assert:
        that: __nodemend_end.passed
        success_msg: "{{ __nodemend_end.report }}"
        fail_msg: "{{ __nodemend_end.report }}"
      vars:
        __nodemend_end: >-
          {{ __maintenance_verdict | default(__nodemend_check) if 'queue' in __nodemend_check else __nodemend_check }}
