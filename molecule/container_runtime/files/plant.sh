#!/bin/sh
# A site's own settings, which must survive, and two faults besides the missing toolkit.
set -e

cat > /etc/docker/daemon.json <<'END'
{
  "log-opts": {"max-size": "10m"},
  "features": {"buildkit": true},
  "labels": ["rack=r12"],
  "runtimes": {
    "site": {"path": "/usr/sbin/runc"}
  }
}
END

# Debian 12 keeps the packaged file, which names no runtime. On Debian 13 an import replaces its CRI section.
if [ "$(hostname)" = debian13 ]; then
    sed -i '1a imports = ["/etc/containerd/site.toml"]' /etc/containerd/config.toml
    cat > /etc/containerd/site.toml <<'END'
version = 2

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"

# The kubelet uses the systemd driver.
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options = { SystemdCgroup = true }
END
fi
systemctl restart containerd docker
# Docker may start only three times a minute, and these starts should not count against the repair.
systemctl reset-failed docker

# The mirror is the only source that apt could fetch. These two disagree on their key, and so break apt.
rm /etc/apt/sources.list
echo 'deb [signed-by=/srv/older.gpg] file:/srv/old/$(ARCH) /' > /etc/apt/sources.list.d/nvidia-docker.list
echo 'deb [signed-by=/srv/old.gpg] file:/srv/old/$(ARCH) /' > /etc/apt/sources.list.d/libnvidia-container.list
systemd-run --quiet python3 -m http.server --bind 127.0.0.1 --directory /srv/toolkit-mirror 8000

# Stand-ins for the CUDA stub and the driver: a small real library under the soname libcuda.so.1.
libraries=/usr/lib/$(uname -m)-linux-gnu
mkdir -p /usr/local/cuda/lib64/stubs
for directory in /usr/local/cuda/lib64/stubs "$libraries"; do
    LC_ALL=C sed 's/libutil\.so\.1/libcuda.so.1/' "$libraries/libutil.so.1" > "$directory/libcuda.so.1"
done
printf '/usr/local/cuda/lib64\n/usr/local/cuda/lib64/stubs\n' > /etc/ld.so.conf.d/cuda.conf
ldconfig
