# The end of a container's first process: mount what the node may see, give up what it may not do, start systemd.

# A control group tree of its own. On a hybrid host podman would hand over the host's.
umount -R /sys/fs/cgroup
mount -t cgroup2 none /sys/fs/cgroup

# Stand-in hardware hides this machine's. CPUs, memory and the node's own network stay real, and read-only.
for real in class/net devices/system devices/virtual/net kernel/mm; do
    mkdir -p "/stand-in/sys/$real"
    mount --bind "/sys/$real" "/stand-in/sys/$real"
done
sed -E 's/ hypervisor\b//' /proc/cpuinfo >/stand-in/proc/cpuinfo
for path in sys/bus sys/class sys/devices sys/kernel sys/module proc/cmdline proc/cpuinfo proc/driver; do
    mount --rbind "/stand-in/$path" "/$path"
done
if [ -d /stand-in/dev ]; then
    chmod -R a+rw /stand-in/dev/*
    mv /stand-in/dev/* /dev/
fi

if [ -n "$privileged" ]; then
    # dockerd configures its bridge here. These settings belong to the node's own network namespace.
    mount --bind /proc/sys/net /proc/sys/net
    mount -o remount,bind,rw /proc/sys/net
    exec /sbin/init
fi
exec setpriv --bounding-set -sys_admin /sbin/init
