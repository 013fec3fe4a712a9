---
- name: Work on the locked node
  # Ansible would drop an unreachable host without running the rescue. This way our next step fails, and it runs.
  ignore_unreachable: true
  block:
    - name: Drain the node and wait for its jobs
      nodemend.gpu.maintenance:
        step: drain
        after: "{{ __maintenance_begin }}"
      register: __maintenance_drain
      # The step enforces nodemend_drain_timeout itself, so `retries` only has to be large enough.
      until: __maintenance_drain.done | default(true)
      retries: "{{ maintenance_run.policy.nodemend_drain_timeout + 1 }}"
      delay: 2
      when: __maintenance_begin.plan.drain

    - name: Apply each area's changes
      ansible.builtin.include_role:
        name: nodemend.gpu.{{ __maintenance_role }}
        tasks_from: apply.yml
      loop: "{{ __maintenance_ready.plan.roles }}"
      loop_control:
        loop_var: __maintenance_role

    # No `when` here: if one host of a batch skipped a role, Ansible would change their order for the others.
    - name: Apply the site's own roles
      ansible.builtin.include_tasks: site_role.yml
      loop: "{{ __maintenance_begin.site_roles }}"
      loop_control:
        loop_var: __maintenance_site
        label: "{{ __maintenance_site.role }}"

    - name: Restore the state from the journal
      nodemend.gpu.maintenance:
        step: restore
        after: "{{ __maintenance_ready }}"
      register: __maintenance_restore
      when: maintenance_task == 'undo'

    - name: Reload and restart what needs it, check again and give the node back
      nodemend.gpu.maintenance:
        step: activate
        finish: true
        after: "{{ __maintenance_written }}"
      register: __maintenance_latest

    - name: Finish step by step
      ansible.builtin.include_tasks: finish.yml
      when: "'node' not in __maintenance_latest"

  rescue:
    - name: Record the failure and unlock the node
      nodemend.gpu.maintenance:
        step: release
        after: "{{ ansible_failed_result if 'plan' in ansible_failed_result else __maintenance_ready }}"
        failure: "{{ __maintenance_failure }}"
      register: __maintenance_latest
