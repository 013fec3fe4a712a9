---
# Real dockerd, containerd, apt, dnf and ldconfig. The toolkit and Podman are stand-ins.
platforms:
  - name: debian12
    variant: docker
    privileged: true
    hardware: {gpus: 1}
    groups: [engines]
  - name: debian13
    image: debian13
    variant: docker
    privileged: true
    hardware: {gpus: 1}
    groups: [engines]
  - name: dnf
    variant: dnf
    hardware: {gpus: 1}
provisioner:
  inventory:
    group_vars:
      all:
        container_runtime_repo_url: /srv/toolkit-mirror
      engines:
        container_runtime_engines: [docker, containerd]
    host_vars:
      debian13:
        container_runtime_default: true
        container_runtime_repo_url: http://127.0.0.1:8000
