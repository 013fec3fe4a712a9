---
- name: Repair NCCL
  hosts: all
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.nccl

# Second, because only a release of NCCL that chooses its own GID can do without the index.
- name: Repair the network
  hosts: debian13
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.include_role:
        name: nodemend.gpu.network
