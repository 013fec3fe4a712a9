---
- name: Set the IOMMU's kernel arguments
  nodemend.gpu.kernel_arguments:
    run: "{{ maintenance_run }}"
    topic: "{{ __iommu_arguments.topic }}"
    present: "{{ __iommu_arguments.present }}"
    absent: "{{ __iommu_arguments.absent }}"
  vars:
    __iommu_arguments: "{{ maintenance_todo.get('iommu.mode') or maintenance_todo.get('iommu.next_boot', {}) }}"
  # A node that only waits for its reboot has nothing to set.
  when: "'present' in __iommu_arguments"

- name: Clear ACS between GPUs and adapters, now and at every boot
  nodemend.gpu.acs_disable:
    run: "{{ maintenance_run }}"
    bridges: "{{ maintenance_todo['iommu.acs'].bridges }}"
  when: "'iommu.acs' in maintenance_todo"
