---
requires_ansible: ">=2.14.0"
# Ansible's own action would wait for ever on a frozen connection. List every module that has no action plugin.
plugin_routing:
  modules:
    acs_disable: {action_plugin: nodemend.gpu.writer}
    arp_settings: {action_plugin: nodemend.gpu.writer}
    cdi_spec: {action_plugin: nodemend.gpu.writer}
    container_toolkit: {action_plugin: nodemend.gpu.writer}
    container_toolkit_settings: {action_plugin: nodemend.gpu.writer}
    cuda_stub: {action_plugin: nodemend.gpu.writer}
    docker_memlock: {action_plugin: nodemend.gpu.writer}
    docker_shm_size: {action_plugin: nodemend.gpu.writer}
    engine_runtime: {action_plugin: nodemend.gpu.writer}
    fabric_manager_enable: {action_plugin: nodemend.gpu.writer}
    gpu_device_files: {action_plugin: nodemend.gpu.writer}
    gpu_persistence: {action_plugin: nodemend.gpu.writer}
    gpu_reset: {action_plugin: nodemend.gpu.writer}
    kernel_arguments: {action_plugin: nodemend.gpu.writer}
    kernel_modules: {action_plugin: nodemend.gpu.writer}
    logind_keep_ipc: {action_plugin: nodemend.gpu.writer}
    nccl_conf: {action_plugin: nodemend.gpu.writer}
    nccl_pin: {action_plugin: nodemend.gpu.writer}
    nouveau_blacklist: {action_plugin: nodemend.gpu.writer}
    pam_memlock: {action_plugin: nodemend.gpu.writer}
    rdma_device_files: {action_plugin: nodemend.gpu.writer}
    rdma_libraries: {action_plugin: nodemend.gpu.writer}
    shm_mode: {action_plugin: nodemend.gpu.writer}
    shm_size: {action_plugin: nodemend.gpu.writer}
    slurm_memlock: {action_plugin: nodemend.gpu.writer}
    unit_memlock: {action_plugin: nodemend.gpu.writer}
