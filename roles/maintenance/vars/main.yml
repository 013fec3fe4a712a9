---
# A skipped task registers no plan, so each of these picks the result of the latest step that did run.
__maintenance_ready: "{{ __maintenance_drain if 'plan' in __maintenance_drain else __maintenance_begin }}"
__maintenance_written: "{{ __maintenance_restore if 'plan' in __maintenance_restore else __maintenance_ready }}"
__maintenance_end: "{{ __maintenance_latest if __maintenance_begin.plan.work else __maintenance_begin }}"
# The message of the task that failed. A task with a loop has it in its items.
__maintenance_failure: >-
  {{ ansible_failed_result.results | default([]) | selectattr('failed', 'defined') | selectattr('failed')
  | selectattr('msg', 'defined') | map(attribute='msg') | join('; ')
  or ansible_failed_result.msg | default(ansible_failed_task.name, true) }}

# What each area's tasks/apply.yml reads.
maintenance_run: "{{ __maintenance_begin.run }}"
maintenance_private:
  container_runtime_repo_url: "{{ container_runtime_repo_url | default('') }}"
  container_runtime_repo_key: "{{ container_runtime_repo_key | default('') }}"
maintenance_todo: "{{ __maintenance_ready.plan.todo }}"
