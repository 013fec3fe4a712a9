---
- name: Install the container toolkit
  nodemend.gpu.container_toolkit:
    run: "{{ maintenance_run }}"
    private: "{{ maintenance_private }}"
    packages: "{{ __container_runtime_packages }}"
    at_least: "{{ maintenance_todo['container_runtime.security'].at_least | default(omit) }}"
    remove_old_lists: "{{ 'container_runtime.apt_lists' in maintenance_todo }}"
  vars:
    __container_runtime_packages: >-
      {{ maintenance_todo.values() | map(attribute='toolkit', default=[]) | flatten | unique }}
  when: __container_runtime_packages | length > 0 or 'container_runtime.apt_lists' in maintenance_todo

- name: Correct the toolkit's settings
  nodemend.gpu.container_toolkit_settings:
    run: "{{ maintenance_run }}"
    settings: "{{ maintenance_todo[item].settings }}"
  loop: [container_runtime.no_cgroups, container_runtime.ldconfig]
  when: item in maintenance_todo

- name: Register the runtime with each engine
  nodemend.gpu.engine_runtime:
    run: "{{ maintenance_run }}"
    engine: "{{ item }}"
  loop: [docker, containerd]
  when: "'container_runtime.' ~ item in maintenance_todo"

- name: Take CUDA stubs off the loader's path
  nodemend.gpu.cuda_stub:
    run: "{{ maintenance_run }}"
  when: "'container_runtime.cuda_stub' in maintenance_todo"

# Last, because nvidia-ctk finds the driver's libraries through the loader's cache.
- name: Generate the CDI spec
  nodemend.gpu.cdi_spec:
    run: "{{ maintenance_run }}"
  when: "'container_runtime.podman' in maintenance_todo or 'container_runtime.cdi' in maintenance_todo"
