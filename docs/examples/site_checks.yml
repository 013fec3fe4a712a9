---
# Checks to copy into group_vars and adapt; see docs/areas/site.md. To try them:
#   nodemend check --only site -e @site_checks.yml -i hosts.ini
nodemend_site_checks:
  # A server that is gone leaves the mount in place, so `stat -f` also asks it a question. If that hangs, the check is
  # unknown.
  - id: scratch
    command: mountpoint /scratch && stat -f -c '%T answers' /scratch
    summary: /scratch is not mounted, or does not work
    advice: Mount /scratch
    in_job: false

  - id: tmp_space
    command: |
      free=$(df -Pk /tmp | awk 'NR == 2 { print int($4 / 1048576) }')
      [ -n "$free" ] || exit 2
      echo "/tmp has $free GiB free"
      [ "$free" -ge 10 ]
    fail_codes: [1]
    severity: warn
    summary: /tmp has less than 10 GiB free
    advice: Remove what finished jobs have left in /tmp

  # timedatectl reports the kernel's own view, whether chrony, ntpd or systemd-timesyncd keeps the time. A time server
  # that is away affects every node at once, so the health check does not drain for it.
  - id: clock
    command: |
      synchronised=$(timedatectl show --property=NTPSynchronized --value) || exit 2
      [ "$synchronised" = yes ]
    fail_codes: [1]
    summary: the clock is not synchronised
    advice: Start the time service, and see that it reaches its servers
    drains: false
    in_job: false

  # Level 2 loads the GPUs for minutes. dcgmi exits with 226 if a test fails, and with 205 if the GPU should also be
  # isolated. Other codes mean that the tests did not run, as when nv-hostengine is down.
  - id: dcgm
    command: dcgmi diag -r 2
    fail_codes: [205, 226]
    expensive: true
    timeout: 900
    summary: DCGM's diagnostic fails
    advice: Keep the node drained, run `dcgmi diag -r 3`, and give the vendor its output
