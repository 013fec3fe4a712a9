---
# The other remedies of this area only start or restart a service. The maintenance role does that once, after the files
# of every area are in place.
- name: Make the GPUs' device files before slurmd starts
  nodemend.gpu.gpu_device_files:
    run: "{{ maintenance_run }}"
  when: "'device_files' in maintenance_todo.get('slurmd.order', {})"
