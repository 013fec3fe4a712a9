---
- name: Install libibverbs and the adapters' providers
  nodemend.gpu.rdma_libraries:
    run: "{{ maintenance_run }}"
    packages: "{{ __rdma_libraries.packages }}"
    providers: "{{ __rdma_libraries.providers }}"
  vars:
    __rdma_libraries: "{{ maintenance_todo.get('rdma.library') or maintenance_todo['rdma.provider'] }}"
  when: "'rdma.library' in maintenance_todo or 'rdma.provider' in maintenance_todo"

- name: Install the tools of the fabric test
  nodemend.gpu.rdma_libraries:
    run: "{{ maintenance_run }}"
    packages: "{{ maintenance_todo['rdma.perftest'].packages }}"
    providers: []
  when: "'rdma.perftest' in maintenance_todo"

- name: Load the RDMA modules, now and at boot
  nodemend.gpu.kernel_modules:
    run: "{{ maintenance_run }}"
    names: "{{ maintenance_todo['rdma.modules'].names }}"
    topic: "{{ maintenance_todo['rdma.modules'].topic }}"
  when: "'rdma.modules' in maintenance_todo"

- name: Let users open /dev/infiniband
  nodemend.gpu.rdma_device_files:
    run: "{{ maintenance_run }}"
    adapters: "{{ maintenance_todo['rdma.devices'].adapters }}"
  when: "'rdma.devices' in maintenance_todo"
