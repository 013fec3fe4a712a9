"""A constructed /dev/shm on a FakeNode, with a stand-in for logind."""

import os

MIB, GIB = 2**20, 2**30
_PAGE = 4096


def tmpfs(node, size, used=0, memory=512 * GIB, mode=0o1777, options="rw,nosuid,nodev", inodes_free=10**6):
    node.put("/proc/meminfo", f"MemTotal:       {memory // 1024} kB\n")
    others = [line for line in node.read("/proc/mounts").splitlines() if " /dev/shm " not in line]
    node.put("/proc/mounts", "\n".join([*others, f"tmpfs /dev/shm tmpfs {options} 0 0\n"]))
    node.mkdir("/dev/shm")
    node.file("/dev/shm").chmod(mode)
    free = (size - used) // _PAGE
    numbers = os.statvfs_result((_PAGE, _PAGE, size // _PAGE, free, free, 10**6, inodes_free, inodes_free, 0, 255))
    node.statvfs = lambda path: numbers if path == "/dev/shm" else type(node).statvfs(node, path)


def logind(node, removes_ipc, **properties):
    node.service("systemd-logind", 640, **{"CanReload": "no", **properties})
    node.answer("busctl get-property org.freedesktop.login1", f"b {str(removes_ipc).lower()}\n")


def healthy(node, memory=512 * GIB):
    tmpfs(node, memory // 2, used=3 * MIB, memory=memory)
    node.put("/etc/systemd/logind.conf", "[Login]\n#KillUserProcesses=no\nRemoveIPC=no\n")
    logind(node, removes_ipc=False)
