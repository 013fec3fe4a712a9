---
- name: Let NCCL choose each port's GID
  nodemend.gpu.nccl_conf:
    run: "{{ maintenance_run }}"
    settings:
      NCCL_IB_GID_INDEX: null
  when: "'network.gid_index' in maintenance_todo"

- name: Have each interface answer ARP only for its own address
  nodemend.gpu.arp_settings:
    run: "{{ maintenance_run }}"
    interfaces: "{{ maintenance_todo['network.arp'].interfaces }}"
  when: "'network.arp' in maintenance_todo"
