---
- name: Enlarge /dev/shm
  nodemend.gpu.shm_size:
    run: "{{ maintenance_run }}"
    size: "{{ maintenance_todo['shm.size']['size'] }}"
  when: "'shm.size' in maintenance_todo"

- name: Open /dev/shm to all users
  nodemend.gpu.shm_mode:
    run: "{{ maintenance_run }}"
  when: "'shm.mode' in maintenance_todo"

- name: Keep shared memory after a logout
  nodemend.gpu.logind_keep_ipc:
    run: "{{ maintenance_run }}"
  when: "'shm.remove_ipc' in maintenance_todo"

- name: Give new containers enough /dev/shm
  nodemend.gpu.docker_shm_size:
    run: "{{ maintenance_run }}"
    size: "{{ maintenance_todo['shm.docker']['size'] }}"
  when: "'shm.docker' in maintenance_todo"
