---
# Real kmod reads the blacklist. The GPUs, NVIDIA's module and update-initramfs are stand-ins, and nothing is loaded.
platforms:
  - name: debian12
    hardware: {gpus: 1, driver: null}
  - name: debian13
    image: debian13
    hardware: {gpus: 1, driver: null}
