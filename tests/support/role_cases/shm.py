"""Faults that the shm role repairs."""

from support import container_runtime as engines
from support import shm
from support.role_cases.case import case, chmod


@case("shm.size", "size=50%", "/etc/fstab")
def small_shm(node):
    shm.tmpfs(node, 64 * shm.MIB)
    node.answer("mount", lambda _: shm.tmpfs(node, 256 * shm.GIB))


@case("shm.mode", "chmod 1777 /dev/shm", "/etc/fstab")
def closed_shm(node):
    shm.tmpfs(node, 256 * shm.GIB, mode=0o755)
    node.put("/etc/fstab", "tmpfs /dev/shm tmpfs mode=755 0 0\n")
    chmod(node)


@case("shm.remove_ipc", "RemoveIPC=no", "/etc/systemd/logind.conf.d/zz-nodemend-shm.conf")
def logind_removes_ipc(node):
    shm.logind(node, removes_ipc=True)


@case("shm.remove_ipc")
def logind_not_restarted(node):
    shm.healthy(node)
    shm.logind(node, removes_ipc=True)


@case("shm.docker", '"default-shm-size": "1024m"', engines.DAEMON_JSON)
def dockers_default_shm(node):
    engines.docker(node)
    node.answer("systemctl reload")
