"""Logins on a FakeNode, as a distribution ships them or with the limit lifted."""

from support.packages import package
from support.slurmd import MIB, process

SSHD = 700
STACK = "@include common-session\nsession    required     pam_limits.so\n"


def stock(node, pam="1.5.2-6+deb12u1", init=8 * MIB, sshd=8 * MIB):
    if pam:
        package(node, "libpam-modules", pam)
    node.put("/etc/pam.d/sshd", STACK)
    node.put("/etc/pam.d/common-session", "session required pam_unix.so\n")
    node.put("/etc/security/limits.conf", "#<domain> <type> <item> <value>\n")
    node.put("/etc/ssh/sshd_config", "Include sshd_config.d/*.conf\nUsePAM yes\n")
    node.put("/etc/passwd", "root:x:0:0::/:\npostgres:x:110:110::/:\nresearcher:x:1000:1000::/:\n")
    node.put("/etc/group", "root:x:0:\npipewire:x:120:\nusers:x:100:\nhpc:x:2000:researcher\n")
    node.put("/run/sshd.pid", f"{SSHD}\n")
    process(node, 1, "/sbin/init", MEMLOCK=init)
    process(node, SSHD, "/usr/sbin/sshd", MEMLOCK=sshd)


def limits(node, *lines, name="site.conf"):
    node.put(f"/etc/security/limits.d/{name}", "".join(f"{line}\n" for line in lines))


def healthy(node):
    stock(node)
    limits(node, "* - memlock unlimited", "root - memlock unlimited")
