#!/bin/sh -e
cd /etc/security/limits.d
printf '@researcher\t-\tmemlock\t64\r\n' >10-site.conf
printf '* - memlock 8192' >99-fix.conf

cd /etc/systemd/system
mkdir slurmd.service.d
printf '[Service]\nLimitMEMLOCK=infinity\n' >slurmd.service.d/99-fix.conf
printf '[Service]\nLimitMEMLOCK=64K\n' >slurmd.service.d/override.conf

# One node does not read limits.conf at all, and its logins inherit a low limit from sshd.
if [ "$(hostname)" = debian13 ]; then
    sed -i /pam_limits/d /etc/pam.d/sshd
    mkdir -p ssh.service.d
    printf '[Service]\nLimitMEMLOCK=64K:8M\n' >ssh.service.d/override.conf
fi
systemctl daemon-reload
systemctl restart slurmd sshd

cd /tmp
test "$(runuser -u researcher -- srun bash -c 'ulimit -l' </dev/null)" = 64
runuser -u researcher -- sbatch --job-name=earlier --output=/dev/null --wrap 'touch /tmp/begun; exec sleep 3600'
timeout 60 sh -c 'until [ -e /tmp/begun ]; do sleep 0.1; done'
