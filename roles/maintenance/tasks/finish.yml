---
# For a node that cannot finish in one call: it reboots, is in Kubernetes, or has the site's test to pass.
- name: Reboot
  nodemend.gpu.reboot:
    after: "{{ __maintenance_latest }}"
    msg: nodemend is rebooting this drained node
    reboot_timeout: "{{ maintenance_run.policy.nodemend_reboot_timeout }}"
  when: __maintenance_latest.reboot

- name: Check the node again
  nodemend.gpu.maintenance:
    step: verify
    after: "{{ __maintenance_latest }}"
  register: __maintenance_latest

- name: Give the node back and unlock it
  nodemend.gpu.maintenance:
    step: release
    after: "{{ __maintenance_latest }}"
  register: __maintenance_latest
