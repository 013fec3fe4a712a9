---
# Send traffic between the idle hosts, and fail those with a slow or dead port. --check only says what would be sent.
# After Ctrl-C the nodemend command runs this again with __nodemend_give_back, which only lifts its drains.
- name: Test the fabric
  hosts: all
  gather_facts: false
  become: true
  strategy: linear
  # Only a wrong variable fails here, and then nothing is sent. An unreachable host is a result.
  any_errors_fatal: true
  tasks:
    - name: Find each node's ports, and start its listener
      nodemend.gpu.fabric:
        step: begin
      register: __fabric_begin

    - name: Say what will be sent  # noqa: run-once[task]
      nodemend.gpu.fabric:
        step: plan
      run_once: true
      register: __fabric_plan

    - name: Hold idle nodes, within the budget  # noqa: run-once[task]
      nodemend.gpu.fabric:
        step: hold
      run_once: true
      delegate_to: "{{ item }}"
      loop: "{{ __fabric_plan.hold }}"

    # The controller may reach the nodes only by SSH, so one of them carries each turn's orders to the others.
    - name: Take the rounds, through the first relay that works  # noqa: run-once[task]
      nodemend.gpu.fabric:
        step: run
      run_once: true
      delegate_to: "{{ item }}"
      loop: "{{ __fabric_plan.relays }}"
      register: __fabric_run
      when: not (__fabric_run.done | default(__fabric_run.skipped | default(false)))

    - name: Give the node back, and collect its findings
      nodemend.gpu.fabric:
        step: end
      register: __nodemend_fabric

- name: Report
  # The nodemend command has its own report, and spares each host this task.
  hosts: "{{ '!all' if __nodemend_reported is defined else 'all' }}"
  gather_facts: false
  tasks:
    - name: Report, and fail where there is a fault
      ansible.builtin.assert:
        that: __nodemend_fabric.passed
        success_msg: "{{ __nodemend_fabric.report }}"
        fail_msg: "{{ __nodemend_fabric.report }}"
