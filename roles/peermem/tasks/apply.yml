---
- name: Load nvidia-peermem, now and at boot
  nodemend.gpu.kernel_modules:
    run: "{{ maintenance_run }}"
    names: [nvidia_peermem]
    topic: peermem
    unload_on_undo: true
  when: "'peermem.gpudirect' in maintenance_todo or 'peermem.boot' in maintenance_todo"
