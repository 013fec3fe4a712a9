#!/bin/sh -e
mkdir -p /etc/docker /etc/systemd/system/containerd.service.d
printf '[Service]\nLimitMEMLOCK=64K\n' >/etc/systemd/system/containerd.service.d/override.conf
cat >/etc/docker/daemon.json <<JSON
{
  "labels": ["site=lab"],
  "default-ulimits": {"memlock": {"Name": "memlock", "Soft": 65536, "Hard": 65536}}
}
JSON
systemctl daemon-reload
systemctl restart containerd docker
# docker.service allows only three starts a minute, and the scenario needs two more.
systemctl reset-failed docker
