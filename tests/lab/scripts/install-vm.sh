# A kernel, GRUB and the software that only makes sense with a real kernel.
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install --yes --no-install-recommends \
    busybox-static e2fsprogs fdisk grub-pc ibverbs-providers ibverbs-utils initramfs-tools pciutils rdma-core udev zstd

# Under emulation every module in the initramfs costs boot time.
echo MODULES=list >/etc/initramfs-tools/conf.d/lab
echo BUSYBOX=n >>/etc/initramfs-tools/conf.d/lab
echo RESUME=none >>/etc/initramfs-tools/conf.d/lab
printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >>/etc/initramfs-tools/modules
# Much of the kernel is for hardware that the VM lacks.
for unused in drivers/gpu drivers/iio drivers/media drivers/net/wireless drivers/staging sound; do
    echo "path-exclude=/lib/modules/*/kernel/$unused/*"
done >/etc/dpkg/dpkg.cfg.d/lab
apt-get install --yes --no-install-recommends linux-image-amd64
rm -f /var/cache/apt/archives/*.deb
