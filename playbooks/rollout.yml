---
# What repair.yml and undo.yml share. Run one of those.
# The nodemend command sets __nodemend_reported (it has its own report). It may set __nodemend_preview (only plan), and
# for each host __nodemend_approved (the plan that the user accepted) and __nodemend_areas (what a log implicates).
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

    - name: Leave the nodes without work in peace
      ansible.builtin.meta: end_host
      when: "'queue' not in __nodemend_check or __nodemend_preview is defined"

    - name: Queue the nodes that have work
      ansible.builtin.group_by:
        key: nodemend_{{ __nodemend_task }}_{{ __nodemend_check.queue }}
        parents: nodemend_{{ __nodemend_task }}
      # One at a time, so that each queue is in inventory order and the canary is predictable.
      throttle: 1
      changed_when: false

    - name: Show the plan  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: >-
          {{ groups['nodemend_' ~ __nodemend_task] | map('extract', hostvars, ['__nodemend_check', 'planned']) | list }}
      run_once: true

- name: Roll over the nodes that have work
  hosts: "{{ __nodemend_queues or '!all' }}"
  serial: "{{ '100%' if ansible_check_mode or not __nodemend_queues else __nodemend_batches }}"
  gather_facts: false
  tags: [always]
  vars:
    __nodemend_prefix: nodemend_{{ __nodemend_task | default('repair') }}_
    # Nodes that are already out go first, and those that failed before last, so that one bad node blocks no others.
    __nodemend_queues: >-
      {{ ['unfinished', 'idle', 'busy', 'failed'] | map('regex_replace', '^', __nodemend_prefix)
      | select('in', groups) | list }}
    # `serial` sees no host's variables, so the batch is that of the first host.
    __nodemend_batch: "{{ hostvars[groups[__nodemend_queues[0]][0]]['__nodemend_check'].policy.nodemend_batch }}"
    __nodemend_batches: "{{ __nodemend_queues | map('extract', groups) | nodemend.gpu.batches(__nodemend_batch) }}"
  tasks:
    - name: Work on the node
      become: "{{ __nodemend_check.become }}"
      block:
        - name: Maintain the node, unless too many have failed
          ansible.builtin.include_role:
            name: nodemend.gpu.maintenance
          vars:
            maintenance_task: "{{ __nodemend_task }}"
            maintenance_policy: "{{ __nodemend_check.policy }}"
            maintenance_approved: "{{ __nodemend_approved[inventory_hostname] | default({}) }}"
            maintenance_fail: false
          # max_fail_percentage counts within one batch, and a failed host would end the playbook before its report.
          when: groups.nodemend_failures | default([]) | length < __nodemend_check.policy.nodemend_max_failures

    - name: Count the failure
      ansible.builtin.group_by:
        key: nodemend_failures
      changed_when: false
      when: nodemend_result.outcome | default('') == 'failed'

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
