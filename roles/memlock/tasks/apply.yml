---
- name: Raise the limit for logins
  nodemend.gpu.pam_memlock:
    run: "{{ maintenance_run }}"
  when: "'memlock.pam' in maintenance_todo"

- name: Raise the limit of the daemons that start jobs
  nodemend.gpu.unit_memlock:
    run: "{{ maintenance_run }}"
    unit: "{{ maintenance_todo[item].unit }}"
    limit: "{{ maintenance_todo[item].limit }}"
    activation: "{{ maintenance_todo[item].activation }}"
  loop: [memlock.slurmd, memlock.docker, memlock.containerd]
  when: maintenance_todo[item].unit is defined

- name: Raise Docker's default limit
  nodemend.gpu.docker_memlock:
    run: "{{ maintenance_run }}"
    soft: "{{ maintenance_todo['memlock.docker'].soft }}"
    hard: "{{ maintenance_todo['memlock.docker'].hard }}"
  when: maintenance_todo['memlock.docker'].soft is defined

- name: Keep the submit host's limit out of jobs
  nodemend.gpu.slurm_memlock:
    run: "{{ maintenance_run }}"
    activation: "{{ maintenance_todo['memlock.propagation'].activation }}"
  when: maintenance_todo['memlock.propagation'].activation is defined
