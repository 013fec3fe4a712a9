# Accounts and services of a node. Nothing here is a fault that nodemend reports.
useradd --create-home --shell /bin/bash --password '*' researcher
id slurm >/dev/null 2>&1 || useradd --system slurm
install -d -o slurm -g slurm /var/lib/slurm/slurmctld /var/lib/slurm/slurmd /var/log/slurm

# The lab supplies one host key and one authorized key when it starts a node.
rm -f /etc/ssh/ssh_host_*
cat >/etc/ssh/sshd_config.d/00-lab.conf <<CONF
HostKey /etc/ssh/lab_host_key
AuthorizedKeysFile /etc/ssh/lab_authorized_keys
PasswordAuthentication no
MaxSessions 100
MaxStartups 100
CONF
# A container may not set its login uid.
sed -i '/pam_loginuid/s/required/optional/' /etc/pam.d/sshd

systemctl disable munge slurmd slurmctld
if [ -e /lib/systemd/system/ssh.service ]; then
    systemctl disable ssh.socket
    systemctl enable ssh.service
else
    systemctl enable sshd.service
fi
# Timers would change files behind a test's back; the rest only slows the boot or reaches for the host's kernel.
systemctl mask \
    apt-daily.timer apt-daily-upgrade.timer dnf-makecache.timer dpkg-db-backup.timer e2scrub_all.timer \
    e2scrub_reap.service fstrim.timer console-getty.service getty-static.service getty@.service \
    sshd-keygen.service systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-firstboot.service \
    systemd-pstore.service dev-hugepages.mount sys-fs-fuse-connections.mount sys-kernel-config.mount \
    sys-kernel-debug.mount sys-kernel-tracing.mount
# Empty rather than absent: each node gets its own id, without a "first boot" that enables every unit.
: >/etc/machine-id
rm -f /var/lib/dbus/machine-id
