---
- name: Plant a held release that corrupts data, and settings that NCCL misreads
  hosts: all
  gather_facts: false
  vars:
    manager: "{{ 'dnf' if inventory_hostname == 'dnf' else 'apt' }}"
    runtime: "{{ 'libnccl' if manager == 'dnf' else 'libnccl2' }}"
    dev: "{{ 'libnccl-devel' if manager == 'dnf' else 'libnccl-dev' }}"
    bad: 2.18.1-1+cuda12.1
    versions:
      - 2.16.5-1+cuda11.8
      - 2.16.5-1+cuda12.0
      - "{{ bad }}"
      - 2.28.9-1+cuda12.9
      - 2.28.9-1+cuda13.0
    stand_ins:
      - {name: "{{ runtime }}", versions: "{{ versions }}", library: libnccl.so.2}
      - {name: "{{ dev }}", versions: "{{ versions }}", depends: "{{ runtime }} (= @)"}
    commands:
      debian12:
        - apt-get update
        - apt-get install --yes libnccl2={{ bad }} libnccl-dev={{ bad }}
        - apt-mark hold libnccl2
      debian13:
        - apt-get update
      dnf:
        - dnf install --assumeyes libnccl-{{ bad }} libnccl-devel-{{ bad }}
        - dnf versionlock add libnccl
  tasks:
    - name: Build the repository
      ansible.builtin.script:
        cmd: ../../tests/support/stand_in_repository.py {{ manager }} {{ stand_ins | to_json | quote }}
        executable: python3
      changed_when: true

    - name: Install the bad release, except on debian13, which starts without NCCL
      ansible.builtin.command: "{{ item }}"
      loop: "{{ commands[inventory_hostname] }}"
      changed_when: true

    - name: Write nccl.conf as if it were a shell script
      ansible.builtin.copy:
        dest: /etc/nccl.conf
        content: |
          # Site settings
          export NCCL_DEBUG=WARN
          NCCL_IB_TIMEOUT=22
          NCCL_SOCKET_IFNAME="eth0"
          NCCL_IB_DISABLE=1
          NCCL_SOCKET_IFNAME==eth0
        mode: "0644"
      when: inventory_hostname != 'debian13'

- name: Plant a stale GID index and ARP flux
  hosts: debian13
  gather_facts: false
  tasks:
    - name: Make two RoCE ports in one subnet
      ansible.builtin.script: files/plant-roce.sh
      changed_when: true
