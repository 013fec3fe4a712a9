---
# The part of `nodemend diagnose --job` that runs on the hosts. Only that command can run it. Nothing is changed.
- name: Ask about a job
  hosts: all
  gather_facts: false
  tasks:
    - name: Ask
      nodemend.gpu.job:
        question: "{{ __nodemend_questions[inventory_hostname] }}"
      become: true
