---
# Save each host's state as NAME.json in nodemend_capture_dir, on the controller. Nothing is changed on the hosts.
- name: Capture the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Capture
      nodemend.gpu.capture:
      become: true
