#!/bin/sh -e
# A cloud image's layout: its drop-in overrides the main file, and here asks for translation.
mkdir -p /boot/grub /etc/default/grub.d
touch /boot/vmlinuz-6.1.0-9-amd64 /boot/vmlinuz-6.1.0-28-amd64
cat >/etc/default/grub <<'CONF'
GRUB_TERMINAL=console
GRUB_CMDLINE_LINUX_DEFAULT="quiet"
GRUB_CMDLINE_LINUX="intel_iommu=on,sm_on pci=realloc=off"
CONF
echo 'GRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0,115200 iommu=nopt"' >/etc/default/grub.d/50-cloudimg-settings.cfg
update-grub
