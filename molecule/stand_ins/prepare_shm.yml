---
- name: Plant a small, closed /dev/shm that logouts empty
  hosts: hgx
  gather_facts: false
  tasks:
    # A new tmpfs, because the one that podman provides is also mounted on the machine that runs the lab.
    - name: Mount it, and have logind act as soon as a user has left
      ansible.builtin.shell: |
        set -e
        echo 'tmpfs /dev/shm tmpfs nosuid,noexec,size=64m,mode=0755 0 0' >>/etc/fstab
        mount -t tmpfs -o nosuid,noexec,size=64m,mode=0755 tmpfs /dev/shm
        echo kept >/dev/shm/from-before
        mkdir -p /etc/systemd/logind.conf.d
        printf '[Login]\nRemoveIPC=yes\nUserStopDelaySec=0\n' >/etc/systemd/logind.conf.d/zz-site.conf
        systemctl restart systemd-logind
      changed_when: true

    - name: See that a logout does delete a user's segment
      ansible.builtin.shell: |
        set -e
        install -o researcher /dev/null /dev/shm/doomed
        systemd-run --wait --quiet --uid=researcher --property=PAMName=sshd true
        timeout 20 sh -c 'while test -e /dev/shm/doomed; do sleep 0.1; done'
      changed_when: true
