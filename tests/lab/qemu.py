"""One QEMU process under software emulation, which needs no privilege and behaves alike on every machine."""

import json
import socket
import subprocess
from pathlib import Path
from typing import Any

from lab import host

MACHINE = [
    *("-nodefaults", "-display", "none", "-accel", "tcg", "-cpu", "Nehalem", "-smp", "1", "-m", "1536"),
    *("-machine", "q35,kernel-irqchip=split,sata=off,smbus=off", "-device", "intel-iommu,intremap=on"),
    # QEMU's root ports have real ACS registers.
    *("-device", "pcie-root-port,id=port1,chassis=1", "-device", "virtio-net-pci,netdev=net,bus=port1,romfile="),
    *("-device", "pcie-root-port,id=port2,chassis=2", "-device", "virtio-rng-pci,bus=port2"),
    *("-device", "virtio-blk-pci,drive=disk,bootindex=9"),
]


class Qemu:
    def __init__(self, directory: Path, disk: Path, port: int, *options: str) -> None:
        self.monitor = directory / "qmp"
        self.console = directory / "console.log"
        self.errors = directory / "qemu.log"
        self.monitor.unlink(missing_ok=True)
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [
                    # The VM ends with this process, even one that is killed.
                    *("setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", *MACHINE, *options),
                    *("-drive", f"id=disk,if=none,cache=unsafe,format={disk.suffix[1:]},file={disk}"),
                    *("-netdev", f"user,id=net,hostfwd=tcp:127.0.0.1:{port}-:22"),
                    *("-qmp", f"unix:{self.monitor},server=on,wait=off", "-serial", f"file:{self.console}"),
                ],
                stdin=subprocess.DEVNULL,
                stdout=errors,
                stderr=errors,
                # Linux shares the processors out by session, so this keeps the VM's share beside other tests.
                start_new_session=True,
            )

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise host.LabError(f"QEMU exited {self.process.returncode}: {self.errors.read_text()}")

    def ask(self, command: str, **arguments: object) -> Any:
        """Run one command of QEMU's machine protocol."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.monitor))
            with connection.makefile("rw") as stream:
                for request in ({"execute": "qmp_capabilities"}, {"execute": command, "arguments": arguments}):
                    print(json.dumps(request), file=stream, flush=True)
                    reply = next(message for message in map(json.loads, stream) if {"return", "error"} & set(message))
        if "error" in reply:
            raise host.LabError(f"QEMU refused {command}: {reply['error']['desc']}")
        return reply["return"]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
