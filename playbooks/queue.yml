---
# One queue of rollout.yml, named by __nodemend_queue. Hosts are tried one at a time, as canaries, until one succeeds.
# The rest then follow in batches.
- name: Try the work on a canary
  hosts: "{{ '!all' if ansible_check_mode else __nodemend_hosts or '!all' }}"
  serial: 1
  gather_facts: false
  tags: [always]
  vars:
    __nodemend_group: nodemend_{{ __nodemend_task | default('repair') }}_{{ __nodemend_queue | default('idle') }}
    # The most disruptive work first: a restart that went well says nothing about a reboot.
    __nodemend_hosts: >-
      {{ ['reboot', 'drain', 'restart', 'none'] | map('regex_replace', '^', __nodemend_group ~ '_')
      | select('in', groups) | list }}
  tasks:
    - name: Take the host's turn
      ansible.builtin.import_tasks: tasks/turn.yml

    - name: Keep the canary out of the batches
      ansible.builtin.group_by:
        key: "{{ __nodemend_group }}_canaries"
      changed_when: false

    # A canary that failed, was deferred or had nothing left to do has proved nothing, so the next host takes over.
    - name: Go on to the batches once a canary has done all that was planned for it
      ansible.builtin.meta: end_play
      when: >-
        __maintenance_verdict.carried_out | default('') == __nodemend_check.plan.disruption
        or groups.nodemend_failures | default([]) | length >= __nodemend_check.policy.nodemend_max_failures

- name: Roll over the rest in batches
  hosts: "{{ __nodemend_hosts if __nodemend_group in groups else '!all' }}"
  serial: "{{ '100%' if ansible_check_mode else __nodemend_room if __nodemend_canaries else 1 }}"
  gather_facts: false
  tags: [always]
  vars:
    __nodemend_group: nodemend_{{ __nodemend_task | default('repair') }}_{{ __nodemend_queue | default('idle') }}
    # There are none in a dry run, or if a site's role has ended their play.
    __nodemend_canaries: "{{ groups[__nodemend_group ~ '_canaries'] | default([]) }}"
    __nodemend_hosts: "{{ __nodemend_group ~ (':!' ~ __nodemend_group ~ '_canaries' if __nodemend_canaries else '') }}"
    # The budget, less the nodes that the last canary found out of service.
    __nodemend_room: "{{ hostvars[__nodemend_canaries[-1]]['__maintenance_verdict'].room | default(1) }}"
  tasks:
    - name: Take the host's turn
      ansible.builtin.import_tasks: tasks/turn.yml
