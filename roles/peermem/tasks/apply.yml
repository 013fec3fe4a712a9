---
- name: Load the peer-memory module, now and at boot
  nodemend.gpu.kernel_modules:
    run: "{{ maintenance_run }}"
    names: "{{ __peermem_modules.names }}"
    topic: "{{ __peermem_modules.topic }}"
    unload_on_undo: true
  vars:
    __peermem_modules: "{{ maintenance_todo.get('peermem.gpudirect') or maintenance_todo['peermem.boot'] }}"
  when: "'peermem.gpudirect' in maintenance_todo or 'peermem.boot' in maintenance_todo"
