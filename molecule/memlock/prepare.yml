---
- name: Plant every way to a low limit
  hosts: all
  gather_facts: false
  tasks:
    - name: Hold down logins and slurmd, behind fixes that lose
      ansible.builtin.script: plant-slurm.sh
      changed_when: true
      when: "'slurm' in group_names"

    - name: Hold down dockerd and containerd
      ansible.builtin.script: plant-engines.sh
      changed_when: true
      when: "'slurm' not in group_names"
