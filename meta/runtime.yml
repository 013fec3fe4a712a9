---
requires_ansible: ">=2.14.0"
# Ansible's own action would wait for ever on a frozen connection. List every module that has no action plugin.
plugin_routing:
  modules:
    acs_disable: {action_plugin: nodemend.gpu.bounded}
    arp_settings: {action_plugin: nodemend.gpu.bounded}
    cdi_spec: {action_plugin: nodemend.gpu.bounded}
    container_toolkit: {action_plugin: nodemend.gpu.bounded}
    container_toolkit_settings: {action_plugin: nodemend.gpu.bounded}
    cuda_stub: {action_plugin: nodemend.gpu.bounded}
    docker_memlock: {action_plugin: nodemend.gpu.bounded}
    docker_shm_size: {action_plugin: nodemend.gpu.bounded}
    engine_runtime: {action_plugin: nodemend.gpu.bounded}
    fabric_manager_enable: {action_plugin: nodemend.gpu.bounded}
    gpu_device_files: {action_plugin: nodemend.gpu.bounded}
    gpu_persistence: {action_plugin: nodemend.gpu.bounded}
    gpu_reset: {action_plugin: nodemend.gpu.bounded}
    kernel_arguments: {action_plugin: nodemend.gpu.bounded}
    kernel_modules: {action_plugin: nodemend.gpu.bounded}
    logind_keep_ipc: {action_plugin: nodemend.gpu.bounded}
    nccl_conf: {action_plugin: nodemend.gpu.bounded}
    nccl_pin: {action_plugin: nodemend.gpu.bounded}
    nouveau_blacklist: {action_plugin: nodemend.gpu.bounded}
    pam_memlock: {action_plugin: nodemend.gpu.bounded}
    rdma_device_files: {action_plugin: nodemend.gpu.bounded}
    rdma_libraries: {action_plugin: nodemend.gpu.bounded}
    shm_mode: {action_plugin: nodemend.gpu.bounded}
    shm_size: {action_plugin: nodemend.gpu.bounded}
    slurm_memlock: {action_plugin: nodemend.gpu.bounded}
    unit_memlock: {action_plugin: nodemend.gpu.bounded}
