---
- name: Plant the faults of fabric_manager
  ansible.builtin.import_playbook: prepare_fabric_manager.yml

- name: Plant the faults of peermem
  ansible.builtin.import_playbook: prepare_peermem.yml

- name: Plant the faults of driver
  ansible.builtin.import_playbook: prepare_driver.yml

- name: Plant the faults of shm
  ansible.builtin.import_playbook: prepare_shm.yml
