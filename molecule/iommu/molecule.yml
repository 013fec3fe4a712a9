---
# Real GRUB, kernel-install and setpci on stand-in hardware. A container cannot reboot: tests/vm/test_iommu.py does.
platforms:
  - name: debian12
    variant: grub
    packages: [pciutils]
    groups: [grub]
    hardware: {gpus: 2, adapters: 1, iommu: DMA-FQ, acs: true}
  - name: debian13
    image: debian13
    variant: grub
    groups: [grub]
    hardware: {gpus: 3, iommu: DMA-FQ, acs: true}  # and no pciutils, which the role must install
  - name: sdboot
    hardware: {gpus: 2, iommu: DMA-FQ}

provisioner:
  inventory:
    host_vars:
      debian12:
        iommu_acs: disable
      debian13:
        iommu_acs: disable
        iommu_mode: "off"
