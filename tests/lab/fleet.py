"""Running nodes as the controller sees them: an SSH config, an inventory and the commands that use them."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lab import host
from lab.node import Node, Result, execute
from lab.spec import NodeSpec

LABS = host.CACHE / "labs"

SSH_DEFAULTS = """\
Match user root
    ControlMaster auto
    ControlPath "{directory}/%n.ssh"
    ControlPersist 10m
Host *
    HostName 127.0.0.1
    IdentityFile "{key}"
    IdentitiesOnly yes
    IdentityAgent none
    HostKeyAlias lab
    UserKnownHostsFile "{directory}/known_hosts"
    StrictHostKeyChecking yes
    KexAlgorithms curve25519-sha256
    BatchMode yes
    ConnectTimeout 10
    LogLevel ERROR
"""


class Lab:
    """The nodes whose files are in `directory`; another process may have started them."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.ssh_config = directory / "ssh_config"
        self.inventory = self.hosts_file = directory / "inventory.yml"

    def __iter__(self) -> Iterator[Node]:
        lines = self.ssh_config.read_text().splitlines() if self.ssh_config.exists() else []
        names = [line.removeprefix("Host ") for line in lines if line.startswith("Host ") and line != "Host *"]
        return (Node(name, self.ssh_config) for name in names)

    def __getitem__(self, name: str) -> Node:
        return {node.name: node for node in self}[name]

    def command(self, program: str, *arguments: str) -> list[str]:
        """The command line of one of this environment's programs, aimed at the lab."""
        return [str(Path(sys.executable).with_name(program)), *arguments, "-i", str(self.inventory)]

    def nodemend(self, *arguments: str, timeout: float = 900) -> Result:
        """Run `nodemend ARGUMENTS -i INVENTORY`. Its exit code is part of the answer, so it is not checked."""
        return execute(self.command("nodemend", *arguments), check=False, timeout=timeout)

    def playbook(self, *arguments: str, check: bool = True, timeout: float = 900) -> Result:
        """Run `ansible-playbook ARGUMENTS -i INVENTORY`."""
        plain = {**os.environ, "ANSIBLE_FORCE_COLOR": "0", "ANSIBLE_NOCOLOR": "1"}
        return execute(self.command("ansible-playbook", *arguments), check=check, timeout=timeout, env=plain)

    def publish(
        self, specs: Sequence[NodeSpec], ports: Mapping[str, int], variables: Mapping[str, object] | None = None
    ) -> None:
        """Write the SSH config and the inventory for nodes that listen on these loopback ports."""
        (self.directory / "known_hosts").write_text(f"lab {host.public_key('host')}")
        stanzas = "".join(f"Host {name}\n    Port {port}\n    User root\n" for name, port in ports.items())
        self.ssh_config.write_text(stanzas + SSH_DEFAULTS.format(directory=self.directory, key=host.key("client")))

        # On each host, not on `all`, where they would reach the implicit localhost too.
        connection = {
            "ansible_ssh_args": f'-F "{self.ssh_config}"',
            "ansible_pipelining": True,
            "ansible_python_interpreter": "/usr/bin/python3",
            **(variables or {}),
        }
        groups = {
            group: {"hosts": {spec.name: None for spec in specs if group in spec.groups}}
            for group in sorted({group for spec in specs for group in spec.groups})
        }
        inventory = {"all": {"hosts": {spec.name: connection for spec in specs}, "children": groups}}
        self.hosts_file.write_text(json.dumps(inventory, indent=2))


def write_files(root: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def ssh_files() -> dict[str, str]:
    """The keys that a node needs, by path from its root."""
    return {
        "etc/ssh/lab_host_key": host.key("host").read_text(),
        "etc/ssh/lab_authorized_keys": host.public_key("client"),
    }


def bytecode_files() -> dict[str, str]:
    """With LAB_BYTECODE=keep, the files that make a Debian node's Python compile each Ansible module only once."""
    if os.environ.get("LAB_BYTECODE") != "keep":
        return {}
    module = "usr/lib/python3/dist-packages/zip_bytecode"
    return {f"{module}.py": host.script("zip_bytecode.py"), f"{module}.pth": "import zip_bytecode\n"}
