---
# Two tasks, so that every host has its slurm.conf before the controller reconfigures the cluster.
- name: Install the health check
  nodemend.gpu.healthcheck:
    hook: "{{ healthcheck_hook }}"
    drain: "{{ healthcheck_drain }}"
    max_drained: "{{ healthcheck_max_drained }}"
    interval: "{{ healthcheck_interval }}"
    textfile: "{{ healthcheck_textfile }}"
    manage_slurm_conf: "{{ healthcheck_manage_slurm_conf }}"

- name: Make it live
  nodemend.gpu.healthcheck:
    state: live
    hook: "{{ healthcheck_hook }}"
    drain: "{{ healthcheck_drain }}"
    interval: "{{ healthcheck_interval }}"
    manage_slurm_conf: "{{ healthcheck_manage_slurm_conf }}"
  register: __healthcheck_live

- name: Look again, now that the controller has reconfigured the cluster
  nodemend.gpu.healthcheck:
    state: live
    hook: "{{ healthcheck_hook }}"
    drain: "{{ healthcheck_drain }}"
    interval: "{{ healthcheck_interval }}"
    manage_slurm_conf: true
  register: __healthcheck_again
  when: __healthcheck_live.pending | length > 0 and healthcheck_manage_slurm_conf | bool

- name: Publish what is left to do
  ansible.builtin.set_fact:
    healthcheck_pending: "{{ __healthcheck_again.pending | default(__healthcheck_live.pending) }}"

- name: Say what is left to do
  ansible.builtin.debug:
    var: healthcheck_pending
  when: healthcheck_pending | length > 0
