# What every node has. Package lists stay, so that a scenario can install without updating them.
if command -v apt-get >/dev/null; then
    export DEBIAN_FRONTEND=noninteractive
    rm -f /etc/apt/apt.conf.d/docker-*
    echo 'Acquire::Languages "none"; Acquire::Retries "3";' >/etc/apt/apt.conf.d/90lab
    if [ -f /run/host-ca.crt ]; then
        cp /run/host-ca.crt /etc/apt/host-ca.crt
        echo 'Acquire::https::CaInfo "/etc/apt/host-ca.crt";' >>/etc/apt/apt.conf.d/90lab
    fi
    apt-get update
    apt-get install --yes --no-install-recommends \
        apt-utils ca-certificates dbus iproute2 kmod login munge openssh-server procps python3 python3-apt \
        slurm-client slurmctld slurmd sudo systemd systemd-sysv
    rm -f /var/cache/apt/archives/*.deb /usr/sbin/policy-rc.d
else
    dnf install --assumeyes epel-release dnf-plugins-core
    crb enable
    dnf install --assumeyes \
        dbus diffutils findutils iproute kmod munge openssh-server procps-ng python3 \
        slurm slurm-slurmctld slurm-slurmd sudo systemd util-linux
    mungekey --create --force
    chown munge: /etc/munge/munge.key
fi
