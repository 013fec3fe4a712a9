---
# For `nodemend check --via clush`, which reaches the hosts itself.
- name: Read the inventory
  hosts: all
  gather_facts: false
  tasks:
    - name: Read each host's policy and SSH settings  # noqa: run-once[task]
      nodemend.gpu.logins:
        gateways: "{{ __nodemend_gateways | default([]) }}"
      run_once: true
