---
# One host's turn in a rollout.
# A host that loses its connection in a site's role, or that the role ends, never gets to count its own failure.
- name: Find the hosts that a site's role has taken out of the play
  ansible.builtin.set_fact:
    __nodemend_dropped: >-
      {{ groups.nodemend_site_role_begun | difference(groups.nodemend_site_role_ended | default([])) }}
  when: "'nodemend_site_role_begun' in groups"

- name: Work on the node, unless too many have failed
  become: "{{ __nodemend_check.become }}"
  # Not max_fail_percentage: it counts within one batch, and a failed host would end the playbook before its report.
  when:
    - inventory_hostname not in __nodemend_dropped | default([])
    - >-
      groups.nodemend_failures | default([]) | union(__nodemend_dropped | default([])) | length
      < __nodemend_check.policy.nodemend_max_failures
  block:
    - name: Maintain the node
      ansible.builtin.include_role:
        name: nodemend.gpu.maintenance
      vars:
        maintenance_task: "{{ __nodemend_task }}"
        maintenance_policy: "{{ __nodemend_check.policy }}"
        maintenance_approved: "{{ __nodemend_approved[inventory_hostname] | default({}) }}"
        maintenance_fail: false
      when: __nodemend_check.policy.nodemend_plan is none

    - name: Note the host's dry run for the plan
      nodemend.gpu.saved_plan:
        step: record
        after: "{{ __maintenance_begin }}"
      when: __nodemend_check.policy.nodemend_save_plan is not none

    - name: Maintain the node as far as the saved plan holds
      # In full, because the nodemend command has Ansible look for a relative name in the user's project.
      ansible.builtin.include_tasks: "{{ __nodemend_opened.playbooks }}/tasks/planned_turn.yml"
      when: __nodemend_check.policy.nodemend_plan is not none

    - name: Note that the host has outlasted the site's role
      ansible.builtin.group_by:
        key: nodemend_site_role_ended
      changed_when: false
      when: "'nodemend_site_role_begun' in group_names"

# A node that had failed before is out already. The budget counts it, so it need not stop the run as well.
- name: Count the failure
  ansible.builtin.group_by:
    key: nodemend_failures
  changed_when: false
  when: nodemend_result.outcome | default('') == 'failed' and __nodemend_check.queue != 'failed'

- name: Queue the host again if its own batch was in its way
  ansible.builtin.group_by:
    key: nodemend_{{ __nodemend_task }}_again
  changed_when: false
  when: __maintenance_verdict.try_later | default(false) and ansible_play_batch | length > 1
