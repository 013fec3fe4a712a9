"""A node made of a temporary directory and a table of commands."""

import os
from pathlib import Path

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, survey
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.writer import Writer
from ansible_collections.nodemend.gpu.plugins.module_utils.node import NOT_FOUND, Node, Result, encode
from support import captures


class FakeNode(Node):
    """An x86 Debian 12 machine with systemd and no devices. It never starts a process."""

    def __init__(self, root):
        super().__init__(str(root))
        self.environ, self.is_root = {}, True
        self.arch, self.kernel, self.hostname = "x86_64", "6.1.0-28-amd64", "gpu01"
        self.commands, self.ran, self.units = {}, [], {}
        self.put("/etc/os-release", 'ID=debian\nVERSION_ID="12"\n')
        self.put("/proc/mounts", "/dev/sda1 / ext4 rw 0 0\n")
        self.put("/proc/sys/kernel/random/boot_id", "first-boot\n")
        self.mkdir("/run/systemd/system")
        self.answer("systemctl show", self._systemctl_show)

    def file(self, path):
        return Path(self.locate(path, follow=False))

    def mkdir(self, path):
        Path(self.locate(path)).mkdir(parents=True, exist_ok=True)
        self.forget()

    def put(self, path, content="", mode=None):
        self.mkdir(os.path.dirname(path))
        self.file(path).write_bytes(encode(content) if isinstance(content, str) else content)
        if mode is not None:
            self.file(path).chmod(mode)

    def symlink(self, path, target):
        self.mkdir(os.path.dirname(path))
        self.file(path).unlink(missing_ok=True)
        self.file(path).symlink_to(target)

    def answer(self, prefix, reply=""):
        """Install a command. The longest prefix answers: with text, a Result, an exception, or a function of argv."""
        program, *words = prefix.split()
        self.commands[(os.path.basename(program), *words)] = reply
        if not self.which(program):
            self.put(os.path.join("/usr/bin", program), mode=0o755)
        self.forget()

    def execute(self, argv, timeout=None, env=None):
        words = (os.path.basename(argv[0]), *argv[1:])
        self.ran.append(" ".join(words))
        prefixes = [prefix for prefix in self.commands if words[: len(prefix)] == prefix]
        if not prefixes:
            return Result(NOT_FOUND, err=f"{argv[0]} is not installed")
        reply = self.commands[max(prefixes, key=len)]
        reply = reply(list(argv)) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, Result) else Result(0, reply or "")

    def service(self, name, pid=0, **properties):
        """An enabled unit, running if it has a pid. `properties` override what `systemctl show` prints."""
        self.units[name if "." in name else f"{name}.service"] = {
            "LoadState": "loaded",
            "UnitFileState": "enabled",
            "ActiveState": "active" if pid else "inactive",
            "SubState": "running" if pid else "dead",
            "MainPID": pid,
            "KillMode": "process",
            "NeedDaemonReload": "no",
            **properties,
        }
        self.forget()

    def _systemctl_show(self, argv):
        units = [self.units.get(name, {"LoadState": "not-found"}) for name in argv[argv.index("--") + 1 :]]
        return "\n".join("".join(f"{key}={value}\n" for key, value in unit.items()) for unit in units)

    def pci(self, address, vendor, device, kind, driver=None, behind=()):
        """A PCI device of class `kind` (such as 0x030200), below the bridges `behind`. Returns its directory."""
        path = "/".join(("/sys/devices/pci0000:00", *behind, address))
        for name, value in (("vendor", f"{vendor:#06x}"), ("device", f"{device:#06x}"), ("class", f"{kind:#08x}")):
            self.put(f"{path}/{name}", f"{value}\n")
        if driver:
            self.symlink(f"{path}/driver", f"/sys/bus/pci/drivers/{driver}")
        self.symlink(f"/sys/bus/pci/devices/{address}", path)
        return path

    def gpu(self, address="0000:17:00.0", driver="nvidia", behind=()):
        return self.pci(address, 0x10DE, 0x2335, 0x030200, driver, behind)

    def findings(self, *only, **variables):
        """Findings by id, as the product would report them."""
        self.forget()
        policy = catalogue.policy_from({"nodemend_only": list(only), **variables})
        found = {finding.id: finding for finding in survey.survey(self, policy).findings}
        if os.environ.get("NODEMEND_REPLAY") and not policy.nodemend_prove:
            ran = list(self.ran)
            captures.assert_replays(self, policy)
            self.ran[:] = ran
        return found

    def finding(self, finding_id, **variables):
        return self.findings(finding_id, **variables)[finding_id]

    def writer(self, run="r1", check_mode=False, **variables):
        return Writer(self, catalogue.policy_from(variables), run, check_mode)
