---
- name: Check the node, and lock it if there is work
  nodemend.gpu.maintenance:
    step: begin
    task: "{{ maintenance_task }}"
    areas: "{{ maintenance_areas }}"
    policy: "{{ maintenance_policy }}"
    approved: "{{ maintenance_approved or omit }}"
  register: __maintenance_begin

- name: Do the work
  ansible.builtin.include_tasks: work.yml
  when: __maintenance_begin.plan.work

- name: Publish the result
  ansible.builtin.set_fact:  # noqa: var-naming[no-role-prefix]
    nodemend_result: "{{ __maintenance_end.node }}"
    nodemend_pending: "{{ __maintenance_end.pending }}"
    __maintenance_verdict: "{{ __maintenance_end.verdict }}"

- name: Count the node against the budget while it is out of service
  ansible.builtin.group_by:
    key: nodemend_left_out
  changed_when: false
  when: __maintenance_verdict.left_out | length > 0

- name: Say what remains, and fail if the work did
  ansible.builtin.assert:
    that: nodemend_result.outcome != 'failed'
    success_msg: "{{ __maintenance_end.report + __maintenance_end.not_done }}"
    fail_msg: "{{ __maintenance_end.report + __maintenance_end.not_done }}"
  when: maintenance_fail | bool and (not __maintenance_end.passed or __maintenance_end.not_done | length > 0)
