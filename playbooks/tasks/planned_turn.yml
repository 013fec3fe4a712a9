---
# One host's turn under a saved plan: a dry run now, and the work only if that gives what the plan has.
- name: Compare the host with the saved plan
  check_mode: true
  # Ansible would drop an unreachable host without a result.
  ignore_unreachable: true
  block:
    - name: Check the node, for comparison
      nodemend.gpu.maintenance:
        step: begin
        policy: "{{ __nodemend_check.policy }}"
      vars:
        __nodemend_rehearsal: true
      register: __nodemend_now

    - name: Try each area's changes, for comparison
      ansible.builtin.include_role:
        name: nodemend.gpu.{{ __nodemend_role }}
        tasks_from: apply.yml
        apply:
          check_mode: true
      vars:
        __nodemend_rehearsal: true
        # What the maintenance role gives to each area.
        maintenance_run: "{{ __nodemend_now.run }}"
        maintenance_todo: "{{ __nodemend_now.plan.todo }}"
        maintenance_private:
          container_runtime_repo_url: "{{ container_runtime_repo_url | default('') }}"
          container_runtime_repo_key: "{{ container_runtime_repo_key | default('') }}"
      loop: "{{ __nodemend_now.plan.roles }}"
      loop_control:
        loop_var: __nodemend_role

    - name: Approve the work, or defer it with the difference
      nodemend.gpu.saved_plan:
        step: compare
        after: "{{ __nodemend_now }}"
      register: __nodemend_comparison

  rescue:
    - name: Defer a host whose dry run has failed
      nodemend.gpu.saved_plan:
        step: compare
        after: "{{ __nodemend_now }}"
        failure: >-
          {{ ansible_failed_result.results | default([]) | selectattr('failed', 'defined') | selectattr('failed')
          | map(attribute='msg') | join('; ') or ansible_failed_result.msg | default(ansible_failed_task.name, true) }}
      register: __nodemend_comparison

- name: Leave the host as it is
  when: "'approved' not in __nodemend_comparison"
  block:
    - name: Publish the result
      ansible.builtin.set_fact:
        nodemend_result: "{{ __nodemend_comparison.node }}"
        nodemend_pending: "{{ __nodemend_comparison.pending }}"
        __maintenance_verdict: "{{ __nodemend_comparison.verdict }}"

    - name: Count the node against the budget while it is out of service
      ansible.builtin.group_by:
        key: nodemend_left_out
      changed_when: false
      when: __maintenance_verdict.left_out | length > 0

- name: Do the planned work
  when: "'approved' in __nodemend_comparison"
  vars:
    maintenance_policy: "{{ __nodemend_check.policy }}"
    maintenance_fail: false
  block:
    - name: Maintain the node
      ansible.builtin.include_role:
        name: nodemend.gpu.maintenance
      vars:
        maintenance_approved: "{{ __nodemend_comparison.approved }}"

    # The action plugin `writer` has refused the first write. With nothing approved, the role only lifts its drain.
    - name: Note that the host changed while it drained
      ansible.builtin.set_fact:
        __nodemend_outdated: "{{ nodemend_result.error | default('') | regex_search(__nodemend_refusal) or '' }}"
      vars:
        __nodemend_refusal: ^the host changed while it was drained for the saved plan.*

    - name: Give back a host that changed while it drained
      ansible.builtin.include_role:
        name: nodemend.gpu.maintenance
      vars:
        maintenance_approved: {ids: [], disruption: none, why: "{{ __nodemend_outdated }}"}
      when: __nodemend_outdated | length > 0
