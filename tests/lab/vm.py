"""A Debian 12 VM with real GRUB, an IOMMU and a one-node Slurm cluster.

The cache holds a disk and the memory of the booted machine, so a start resumes instead of booting.
"""

import os
import secrets
import shlex
import shutil
import sys
import time
from pathlib import Path
from typing import Self

from lab import host, images, slurm
from lab.containers import remove_abandoned
from lab.fleet import LABS, Lab, bytecode_files, ssh_files, write_files
from lab.node import Node, execute
from lab.ports import free_port
from lab.qemu import MACHINE, Qemu
from lab.spec import NodeSpec

SPEC = NodeSpec("vm", slurm=("controller", "compute"))
BOOT_TIMEOUT = 600
#: Under emulation on a busy machine, a sound command can outlast the default.
PATIENT = {"nodemend_command_timeout": 60}


class VirtualMachine(Node):
    """`with VirtualMachine() as vm:` gives a node; `vm.lab` aims nodemend and Ansible at it."""

    def __init__(self) -> None:
        self.lab = Lab(LABS / f"pid{os.getpid()}-{secrets.token_hex(3)}")
        super().__init__(SPEC.name, self.lab.ssh_config)
        self._qemu: Qemu | None = None

    def __enter__(self) -> Self:
        if reason := host.missing(host.VM_TOOLS):
            raise host.LabError(reason)
        remove_abandoned()
        self.lab.directory.mkdir(mode=0o700, parents=True)
        try:
            self._base = self._cached_base()
            self.reset()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._power_off()
        shutil.rmtree(self.lab.directory)

    def reset(self) -> None:
        """Discard every change: resume the saved machine on a new overlay."""
        self._power_off()
        overlay = self.lab.directory / "disk.qcow2"
        host.run("qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", self._base / "disk.raw", overlay)
        self._power_on(overlay, "-incoming", f"exec:cat {shlex.quote(str(self._base / 'memory'))}")
        self.run(f"date --set=@{time.time()}")

    def wait_for_boot(self, after: str = "none") -> None:
        """Wait until systemd has finished a boot other than the one with this id."""
        booted = (
            f"! grep -qx {after} /proc/sys/kernel/random/boot_id"
            " && systemctl is-system-running --wait | grep -Eqx 'running|degraded'"
        )

        def is_up() -> bool:
            self.qemu.require_alive()
            # QEMU accepts a connection even while the guest is down, and then leaves it hanging.
            login = [*self.ssh(), "-o", "ConnectTimeout=3", booted]
            return execute(login, check=False, timeout=BOOT_TIMEOUT).rc == 0

        try:
            host.wait_until(is_up, "the VM to boot", BOOT_TIMEOUT, interval=0.5)
        except host.LabError as error:
            raise host.LabError(f"{error}\n{self.console()[-3000:]}") from None

    def console(self) -> str:
        return self.qemu.console.read_text(errors="replace") if self.qemu.console.exists() else ""

    @property
    def qemu(self) -> Qemu:
        if self._qemu is None:
            raise host.LabError("the VM is not running")
        return self._qemu

    def _power_on(self, disk: Path, *options: str) -> None:
        port = free_port()
        self.lab.publish([SPEC], {self.name: port}, PATIENT)
        self._qemu = Qemu(self.lab.directory, disk, port, *options)
        self.wait_for_boot()

    def _power_off(self) -> None:
        if self._qemu:
            self.disconnect()
            self._qemu.kill()
            self._qemu = None

    def _cached_base(self) -> Path:
        image = images.node_image("debian12", "docker")
        image = images.layer(image, host.script("install-vm.sh"), "the VM's packages")
        image = images.layer(image, host.script("configure-vm.sh"), "the VM's settings")
        script = host.script("seed.sh") + host.script("make-disk.sh")
        files = {
            **ssh_files(),
            **bytecode_files(),
            "etc/slurm/slurm.conf": slurm.configuration([SPEC]),
            "root/install-grub.sh": host.script("install-grub.sh"),
        }
        # Saved memory fits only the emulator and the machine that it came from.
        recipe = host.digest(image, script, *files.values(), *MACHINE, host.run("qemu-system-x86_64", "--version"))
        base = host.CACHE / "vm" / recipe
        with host.building(recipe):
            if not base.exists():
                print("lab: building the VM (once)", file=sys.stderr, flush=True)
                work = self.lab.directory / "base"
                write_files(work / "seed", files)
                self._make_disk(image, script, work)
                self._install_grub(work)
                self._save_booted(work)
                shutil.rmtree(work / "seed")
                base.parent.mkdir(exist_ok=True)
                work.rename(base)
        return base

    def _make_disk(self, image: str, script: str, work: Path) -> None:
        # Created here, so that they belong to this user and not to the container's root.
        write_files(work, dict.fromkeys(("disk.raw", "kernel", "initrd"), ""))
        host.podman(
            *("run", "--rm", "--network=none", "--security-opt=label=disable", *images.ulimits()),
            *(f"--mount=type=image,source={image},destination=/image,rw=true", "--env=root=/image"),
            *(f"--volume={work}:/out", f"--volume={work / 'seed'}:/seed:ro"),
            *(f"--env=services={' '.join(slurm.services(SPEC))}", image, "sh", "-euc", script),
        )

    def _install_grub(self, work: Path) -> None:
        """GRUB installs itself only from the running system, so QEMU loads the kernel for this one boot."""
        arguments = "root=/dev/vda1 rw console=ttyS0 mitigations=off norandmaps cryptomgr.notests quiet panic=-1"
        kernel = ("-kernel", f"{work}/kernel", "-initrd", f"{work}/initrd", "-no-reboot")
        script = ("-append", f"{arguments} init=/bin/sh -- -eu /root/install-grub.sh")
        self._qemu = Qemu(self.lab.directory, work / "disk.raw", free_port(), *kernel, *script)
        self.qemu.process.wait(BOOT_TIMEOUT)
        if "lab: GRUB is installed" not in self.console():
            raise host.LabError(f"GRUB was not installed: {self.qemu.errors.read_text()}\n{self.console()[-3000:]}")
        self._qemu = None

    def _save_booted(self, work: Path) -> None:
        self._power_on(work / "disk.raw")
        slurm.wait_until_idle(self, [SPEC], BOOT_TIMEOUT)
        self.disconnect()
        self.qemu.ask("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
        self.qemu.ask("migrate", uri=f"exec:cat >{shlex.quote(str(work / 'memory'))}")
        host.wait_until(lambda: self.qemu.ask("query-migrate")["status"] == "completed", "the VM to be saved", 300)
        self.qemu.process.terminate()  # unlike a kill, this flushes the disk
        self.qemu.process.wait()
        self._power_off()
