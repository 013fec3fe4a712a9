---
# Check every host, and fail those with a fault. Nothing is changed. Tags choose areas: --tags memlock,rdma
- name: Check the nodes
  hosts: all
  gather_facts: false
  tags: [always]
  tasks:
    - name: Check
      nodemend.gpu.check:
        use_tags: true
      become: true
      register: __nodemend_check

- name: Report
  # The nodemend command has its own report, and spares each host this task.
  hosts: "{{ '!all' if __nodemend_reported is defined else 'all' }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Report, and fail where a fault remains
      ansible.builtin.assert:
        that: __nodemend_check.passed
        success_msg: "{{ __nodemend_check.report }}"
        fail_msg: "{{ __nodemend_check.report }}"
