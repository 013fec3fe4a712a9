---
# Real systemd. The GPUs, the NVSwitches and Fabric Manager are stand-ins.
platforms:
  - name: debian12
    hardware: {gpus: 2, nvswitches: 2, driver: "550.90.07"}
  - name: debian13
    image: debian13
    hardware: {gpus: 2, nvswitches: 2, driver: "550.90.07"}
