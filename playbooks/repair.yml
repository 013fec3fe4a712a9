---
# Repair the hosts that need it, a canary first, and fail those where a fault remains.
# --check --diff shows the changes, --tags chooses areas, and -e nodemend_allow=drain or =reboot permits more.
- name: Repair the nodes
  ansible.builtin.import_playbook: rollout.yml
  vars:
    __nodemend_task: repair
