---
- name: Run Docker and containerd with a site's settings, and without the toolkit
  hosts: engines
  gather_facts: false
  tasks:
    - name: Unpack the signed mirror, built on this machine
      ansible.builtin.shell:
        cmd: set -o pipefail; base64 -d | tar -xzC /srv
        executable: /bin/bash
        stdin: "{{ lookup('pipe', [ansible_playbook_python, builder] | map('quote') | join(' ')) }}"
      vars:
        builder: "{{ playbook_dir }}/../../tests/support/toolkit_mirror.py"
      changed_when: true

    - name: Plant the site's settings
      ansible.builtin.script: plant.sh
      changed_when: true

- name: Offer the toolkit to dnf on a node with Podman
  hosts: dnf
  gather_facts: false
  tasks:
    - name: Pass for the RHEL family, and build the signed mirror
      ansible.builtin.script:
        cmd: ../../tests/support/{{ item }}
        executable: python3
      loop:
        - stand_in_repository.py dnf []
        - toolkit_mirror.py dnf /srv/toolkit-mirror
      changed_when: true

    - name: Leave the trace of a Podman that has been used
      ansible.builtin.file:
        path: /var/lib/containers/storage
        state: directory
        mode: "0700"

    - name: Add stand-ins for Podman and the driver's library
      ansible.builtin.copy:
        dest: "{{ item }}"
        content: "# A stand-in.\n"
        mode: "0755"
      loop: [/usr/bin/podman, /usr/lib/libcuda.so.550.90.07]
