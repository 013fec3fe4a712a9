---
- name: Remove the scenario's nodes
  hosts: localhost
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
  tasks:
    - name: Remove the containers
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, scenario-stop]
      changed_when: true
