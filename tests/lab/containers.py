"""Start and stop a lab of containers."""

import ipaddress
import json
import os
import re
import secrets
import shutil
import socket
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from lab import hardware, host, images, slurm
from lab.fleet import LABS, Lab, bytecode_files, ssh_files, write_files
from lab.ports import free_port
from lab.spec import NodeSpec

T = TypeVar("T")
R = TypeVar("R")

# Podman ends a node after this long, should nothing be left to stop it.
LIFETIME_SECONDS = 4 * 3600
# No node has the capabilities to load modules, reboot, set the clock or make devices, and none sees a real device.
RUN_OPTIONS = (
    "--detach",
    "--rm",
    f"--timeout={LIFETIME_SECONDS}",
    "--systemd=false",
    "--cgroupns=private",
    "--cap-add=AUDIT_WRITE,SYS_ADMIN,SYS_PTRACE",
    "--cap-drop=MKNOD",
    "--security-opt=apparmor=unconfined",
    "--security-opt=label=disable",
    "--ulimit=memlock=8388608:8388608",
    "--tmpfs=/run",
    "--tmpfs=/run/lock",
    "--tmpfs=/tmp",
)
PRIVILEGED_OPTIONS = ("--cap-add=NET_ADMIN,NET_RAW", "--env=privileged=yes")


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


def image_of(spec: NodeSpec) -> str:
    base = spec.image if spec.image.startswith(images.IMPORTED) else os.environ.get("LAB_IMAGE") or spec.image
    return images.node_image(base, spec.variant, spec.packages)


class ContainerLab(Lab):
    """`with ContainerLab(NodeSpec("gpu01"), ...) as lab:` starts the nodes, and removes them afterwards.

    A lab with a `name` outlives this process, until a lab of the same name starts or stops.
    """

    def __init__(self, *specs: NodeSpec, name: str | None = None) -> None:
        super().__init__(LABS / (name or f"pid{os.getpid()}-{secrets.token_hex(3)}"))
        if len({spec.name for spec in specs}) < len(specs):
            raise host.LabError("two nodes have the same name")
        self.specs = specs
        self.clusters = slurm.clusters(specs)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        if reason := host.missing(host.CONTAINER_TOOLS):
            raise host.LabError(reason)
        remove_abandoned()
        self.stop()
        self.directory.mkdir(mode=0o700, parents=True)
        try:
            addresses = self._create_network()
            ports = dict(in_parallel(lambda spec: (spec.name, self._run(spec, addresses)), self.specs))
            self.publish(self.specs, ports)
            in_parallel(self._wait_for_boot, self.specs)
            for controller, members in self.clusters.items():
                slurm.wait_until_idle(self[controller], members)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        remove(self.directory)

    def container_id(self, name: str) -> str:
        return (self.directory / f"{name}.id").read_text().strip()

    def switch_port(self, name: str) -> str:
        """The far end of a node's eth0, on the lab's bridge. It goes with the node, and so does any qdisc on it."""
        return socket.if_indextoname(int(self[name].output("cat /sys/class/net/eth0/iflink")))

    def _create_network(self) -> dict[str, str]:
        """Give every node an address in advance: the network has no DNS, so each gets a complete /etc/hosts."""
        network = f"nodemend-{self.directory.name}"
        (self.directory / "network").write_text(network)
        with host.building("networks"):  # Labs that start side by side must not be given the same subnet.
            host.podman("network", "create", "--disable-dns", network)
            subnet = json.loads(host.podman("network", "inspect", network))[0]["subnets"][0]["subnet"]
        return {spec.name: str(ipaddress.ip_network(subnet)[2 + index]) for index, spec in enumerate(self.specs)}

    def _run(self, spec: NodeSpec, addresses: dict[str, str]) -> int:
        """Start one container and return its SSH port."""
        image = image_of(spec)
        port = free_port()
        host.podman(
            "run",
            *RUN_OPTIONS,
            *images.ulimits(),
            *(PRIVILEGED_OPTIONS if spec.privileged else ["--env=privileged="]),
            *(f"--add-host={name}:{address}" for name, address in addresses.items() if name != spec.name),
            f"--network={(self.directory / 'network').read_text()}",
            f"--ip={addresses[spec.name]}",
            f"--publish=127.0.0.1:{port}:22",
            f"--hostname={spec.name}",
            f"--shm-size={spec.shm_size}",
            f"--cidfile={self.directory / f'{spec.name}.id'}",
            f"--volume={self._seed(spec)}:/seed:ro",
            f"--env=services={' '.join(slurm.services(spec))}",
            "--env=root=",
            image,
            "sh",
            "-euc",
            host.script("seed.sh") + host.script("boot-container.sh"),
        )
        return port

    def _seed(self, spec: NodeSpec) -> Path:
        """Write the files that make this node differ from its image."""
        seed = self.directory / f"{spec.name}.seed"
        files = ssh_files() | bytecode_files()
        for members in self.clusters.values():
            if spec in members:
                files["etc/slurm/slurm.conf"] = slurm.configuration(members)
        write_files(seed, files)
        hardware.Tree(seed / "stand-in", spec.hardware).build()
        return seed

    def _wait_for_boot(self, spec: NodeSpec) -> None:
        node = self[spec.name]
        node.wait_for("systemctl is-system-running --wait | grep -Ex 'running|degraded'", timeout=90)
        failed = node.output("systemctl --failed --plain --no-legend | cut -d' ' -f1").split()
        if needed := set(failed) & {f"{service}.service" for service in slurm.services(spec)}:
            log = node.output("journalctl --no-pager --lines=40")
            raise host.LabError(f"{', '.join(needed)} failed on {spec.name}:\n{log}")


def remove(directory: Path) -> None:
    """Remove the containers and the network that a lab's directory records, and then the directory."""
    if not directory.exists():
        return
    for node in Lab(directory):
        node.disconnect()
    containers = [container for path in directory.glob("*.id") if (container := path.read_text().strip())]
    if containers:
        host.podman("rm", "--force", "--ignore", "--time=0", *containers)
    record = directory / "network"
    with host.building("networks"):
        if record.exists() and record.read_text() in host.podman("network", "ls", "--quiet").split():
            host.podman("network", "rm", "--force", "--time=0", record.read_text())
    shutil.rmtree(directory)


def remove_abandoned() -> None:
    """Remove the labs of processes that were killed before they could."""
    with host.building("abandoned"):
        for directory in LABS.glob("pid*"):
            owner = re.match(r"pid(\d+)-", directory.name)
            if owner and not Path("/proc", owner[1]).exists():
                remove(directory)
