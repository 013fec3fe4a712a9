"""A node image: a system's tree in a directory of this machine. Its links and its programs stay inside it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ..formats import regex
from .answers import CannotLook, Result
from .live import Node
from .next_boot import HARDWARE, VOLATILE, NextBootNode, blank

#: All that a program in the image gets of our environment: the way to the package mirrors.
_PROXY = regex.lazy(r"(https?|ftp|all|no)_proxy", re.IGNORECASE)
_NAMESPACES = ("unshare", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child")
#: Package scripts then cannot load a module into this machine's kernel, set its clock or reboot it.
_HARMLESS = ("setpriv", "--bounding-set=-sys_module,-sys_time,-sys_boot,-sys_rawio")
#: It runs in namespaces of its own, so its mounts are invisible outside and end with the program, as does any daemon.
_ENTER = r"""
set -e
root=$1 keep=$2 may_write=$2 resolver=$3
shift 3
if [ -z "$keep" ]; then
    # What the program writes goes to memory. Not every file system can lie under an overlay.
    cd "$root"
    mount -t tmpfs scratch run
    mkdir run/upper run/work
    mount -t overlay overlay -o lowerdir=.,upperdir=run/upper,workdir=run/work "$root" 2>/dev/null && may_write=yes
    cd /
fi
mount -t proc -o ro proc "$root/proc"
mount -t tmpfs -o ro sys "$root/sys"
mount -t tmpfs -o mode=755 run "$root/run"
mount -t tmpfs -o mode=755 dev "$root/dev"
mkdir -m 1777 "$root/run/lock" "$root/dev/shm"
for device in null zero full random urandom; do
    : >"$root/dev/$device"
    mount --bind "/dev/$device" "$root/dev/$device"
done
ln -s /proc/self/fd "$root/dev/fd"
ln -s fd/0 "$root/dev/stdin"
ln -s fd/1 "$root/dev/stdout"
ln -s fd/2 "$root/dev/stderr"
# The image's name servers are those of the compute network, or a stub that runs only once it has booted.
case $resolver in /run/*) install -D -m 644 /dev/null "$root$resolver" ;; esac
if [ -f /etc/resolv.conf ]; then
    if [ -n "$may_write" ] && [ ! -e "$root$resolver" ] && touch "$root$resolver" 2>/dev/null; then
        trap 'set +e; umount "$root$resolver"; rm -f "$root$resolver"' EXIT
    fi
    [ ! -f "$root$resolver" ] || mount --bind -o ro /etc/resolv.conf "$root$resolver"
fi
"$@"
"""


class ImageNode(NextBootNode):
    """The tree at `image`, with `mounts` as its /proc/mounts. Its programs write only if `writable`."""

    def __init__(self, machine: Node, hardware: Node, image: str, mounts: str, writable: bool) -> None:
        super().__init__(machine, hardware)
        self.image, self.root, self._writable = image, machine.locate(image), writable
        proxies = {name: value for name, value in machine.environ.items() if _PROXY.fullmatch(name)}
        self.environ = {**proxies, "HOME": "/root", "SYSTEMD_OFFLINE": "1"}
        self.hostname, self.kernel, self.python = "localhost", "", "python3"
        self._sources = [((*HARDWARE, "/proc/cmdline"), hardware), (VOLATILE, blank({"/proc/mounts": mounts}))]

    def name_for_programs(self, located: str) -> str:
        return located[len(self.root) :]

    def _has_mount_points(self) -> bool:
        """A link in place of one would have `_ENTER` mount over, and write to, a directory of this machine."""
        return all(os.path.isdir(self.root + top) and not os.path.islink(self.root + top) for top in VOLATILE)

    def _command(self, program: str, arguments: Sequence[str]) -> list[str]:
        if not self.is_root:
            raise CannotLook(f"cannot run the image's {program}; run as root")
        inside = ["chroot", self.root, program, *arguments]
        # A container without CAP_SYS_ADMIN has no namespaces to give. It has no power over the kernel either.
        if not self.machine.run(*_NAMESPACES, "true").ok:
            return inside
        if not self._has_mount_points():
            raise CannotLook(f"cannot run the image's {program}: it must have the directories {', '.join(VOLATILE)}")
        settings = [self.root, "keep" if self._writable else "", self._resolve("/etc/resolv.conf")]
        return [*_NAMESPACES, "sh", "-c", _ENTER, "nodemend", *settings, *_HARMLESS, *inside]

    def execute(
        self, argv: Sequence[str], timeout: float | None = None, env: Mapping[str, str] | None = None
    ) -> Result:
        return Node.execute(self, argv, timeout, env)
