---
# One role of the site's. `__maintenance_site` is from the controller's policy: a node can only decline it.
- name: Record that the site's role begins
  nodemend.gpu.maintenance:
    step: start_role
    after: "{{ __maintenance_ready }}"
    ids: "{{ __maintenance_site.ids }}"
  register: __maintenance_site_start
  when: __maintenance_site.ids | select('in', maintenance_todo) | list | length > 0

- name: Apply the site's role
  when: __maintenance_site_start.due | default(false)
  block:
    - name: Note the host, in case the role takes it out of the play
      ansible.builtin.group_by:
        key: nodemend_site_role_begun
      changed_when: false

    - name: Run the site's role to its end
      # Otherwise the role would skip a task whose connection fails, and go on with the next.
      ignore_unreachable: false
      block:
        - name: Gather facts for the site's role
          ansible.builtin.gather_facts:

        - name: Run the site's role
          ansible.builtin.include_role:
            name: "{{ __maintenance_site.role }}"

        - name: Run the handlers of the site's role
          ansible.builtin.include_tasks: handlers.yml

      rescue:
        - name: Keep the failure of the site's role
          ansible.builtin.set_fact:
            __maintenance_site_failure: >-
              the site's role {{ __maintenance_site.role | basename }} failed at
              `{{ ansible_failed_task.name or ansible_failed_task.action }}`
              {{- '' if ansible_failed_task.no_log else ': ' ~ __maintenance_said | join(': ') }}
          vars:
            __maintenance_said: >-
              {{ [__maintenance_failure] + (ansible_failed_result.stderr_lines | default([]))[-1:] }}

        # Ansible would run them at the end of the play, when the node is no longer locked.
        - name: Run the handlers that were notified before the failure
          ansible.builtin.include_tasks: handlers.yml

        - name: Fail for the site's role
          ansible.builtin.fail:
            msg: "{{ __maintenance_site_failure }}"

    - name: Record that the site's role has finished
      nodemend.gpu.maintenance:
        step: finish_role
        after: "{{ __maintenance_ready }}"
        ids: "{{ __maintenance_site.ids }}"
