"""What stands between a process and an RDMA device: libibverbs, its providers and /dev/infiniband."""

from __future__ import annotations

import os
import re
import stat
from typing import Any, NamedTuple

from ..node import Node, recorded, remembered
from . import host, loader, snippet

SYSFS = "/sys/class/infiniband_verbs"
DECLARATIONS = "/etc/libibverbs.d"
UNDECLARED = f"is not declared in {DECLARATIONS}"

#: Arguments: whether to list the devices, and the user to become. The names are tried in NCCL's order.
LOAD = r"""
import ctypes, os, sys
listing, user = sys.argv[1:]
if user:
    try:
        os.setgroups([])
        os.setgid(int(user))
        os.setuid(int(user))
    except OSError:
        pass  # A user namespace may have no such user.
answer = {}
for name in ("libibverbs.so", "libibverbs.so.1"):
    try:
        verbs = ctypes.CDLL(name, use_errno=True)
    except OSError as error:
        answer = {"error": str(error)}
        continue
    with open("/proc/self/maps", "rb") as maps:
        path = next((line.split(None, 5)[5].strip() for line in maps if b"/libibverbs.so" in line), name)
    answer = {"path": os.fsdecode(path), "dmabuf": hasattr(verbs, "ibv_reg_dmabuf_mr"), "devices": []}
    if listing:
        count = ctypes.c_int()
        verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
        verbs.ibv_get_device_name.restype = ctypes.c_char_p
        devices = verbs.ibv_get_device_list(ctypes.byref(count))
        if not devices:
            print("ibv_get_device_list:", os.strerror(ctypes.get_errno()), file=sys.stderr)
        for index in range(count.value):
            answer["devices"].append(os.fsdecode(verbs.ibv_get_device_name(ctypes.c_void_p(devices[index]))))
    break
print(ascii(answer))
"""


class Library(NamedTuple):
    """What came of loading libibverbs as NCCL does."""

    #: The file that was loaded, or None.
    path: str | None
    #: The loader's words, if it failed.
    error: str
    #: The names that `ibv_get_device_list` gave.
    devices: list[str]
    #: What the library printed meanwhile.
    warnings: list[str]
    #: Whether it has `ibv_reg_dmabuf_mr`.
    dmabuf: bool

    @property
    def release(self) -> str | None:
        """The rdma-core release, which ends the file's name: 44.0 for libibverbs.so.1.14.44.0."""
        found = re.search(r"\.so\.1\.[0-9]+\.([0-9]+(?:\.[0-9]+)?)$", self.path or "")
        return found[1] if found else None


class DeviceFile(NamedTuple):
    #: The RDMA device, such as mlx5_0.
    adapter: str
    path: str
    #: The kernel's `MAJOR:MINOR`.
    number: str
    #: None if the file does not exist.
    mode: int | None
    group: int

    @property
    def problem(self) -> str | None:
        """Why no ordinary user can open it. Access through a group is a site's choice."""
        if self.mode is None:
            return "is missing"
        if self.mode & 0o006 == 0o006 or (self.group and self.mode & 0o060 == 0o060):
            return None
        return f"has mode {self.mode:04o}"


@remembered
def device_files(node: Node) -> list[DeviceFile]:
    """One for each device that the kernel offers to user space. There are none without ib_uverbs."""
    files = []
    for entry in node.glob(f"{SYSFS}/uverbs*"):
        path = f"/dev/infiniband/{os.path.basename(entry)}"
        found = node.stat(path)
        mode, group = (stat.S_IMODE(found.st_mode), found.st_gid) if found else (None, 0)
        files.append(DeviceFile(node.value(f"{entry}/ibdev"), path, node.value(f"{entry}/dev"), mode, group))
    return files


def restricting_rules(node: Node) -> list[str]:
    """The site's udev rules that give the device files a mode of their own."""
    return [
        f"{path}:{number} {line.strip()}"
        for path in node.glob("/etc/udev/rules.d/*.rules")
        for number, line in enumerate((node.read(path) or "").split("\n"), 1)
        if re.match(r'(?!\s*#)(?=.*(?:uverbs|infiniband_verbs)).*\bMODE\s*:?=\s*"(?!0?666")', line)
    ]


def _on_disk(node: Node) -> dict[str, Any]:
    """What loading would give, as far as files tell."""
    found = loader.resolve(node, "libibverbs.so") or loader.resolve(node, "libibverbs.so.1")
    if found is None:
        return {"error": "there is no libibverbs.so.1 on the loader's path"}
    return {"path": found.real, "dmabuf": b"ibv_reg_dmabuf_mr" in (node.read_bytes(found.real) or b"")}


@recorded("verbs")
def _load(node: Node) -> dict[str, Any]:
    if not node.has_booted:
        return _on_disk(node)
    # Asking for the list can make the kernel load ib_uverbs, and a check changes nothing.
    listing = "list" if device_files(node) else ""
    user = str(snippet.NOBODY) if node.is_root and not host.in_job(node) else ""
    answer, warnings = snippet.ask(node, "libibverbs", LOAD, listing, user)
    return {**answer, "warnings": warnings}


@remembered
def library(node: Node) -> Library:
    """Load the library and list its devices. No device is opened. On a host, root asks as an ordinary user."""
    answer = _load(node)
    devices, warnings = answer.get("devices", []), answer.get("warnings", [])
    return Library(answer.get("path"), answer.get("error", ""), devices, warnings, answer.get("dmabuf", False))


@remembered
def declared_providers(node: Node) -> list[str]:
    """As libibverbs reads them: from every file in its directory, where a carriage return is part of the name."""
    texts = (node.read(f"{DECLARATIONS}/{name}") or "" for name in node.listdir(DECLARATIONS))
    names = [name for text in texts for name in re.findall(r"^[ \t]*driver[ \t]+([^ \t\n]+)", text, re.MULTILINE)]
    extra = node.environ.get("RDMAV_DRIVERS", node.environ.get("IBV_DRIVERS", ""))
    return names + [name for name in re.split("[:;]", extra) if name]


def provider_file(node: Node, name: str) -> str | None:
    """The provider's library, in the places where rdma-core's builds put it."""
    beside = os.path.dirname(library(node).path or "")
    found = (path for top in (f"{beside}/libibverbs", beside) for path in node.glob(f"{top}/lib{name}-rdmav*.so"))
    return next((path for path in found if node.exists(path)), None) if beside else None


def declaration(name: str) -> str:
    return f"{DECLARATIONS}/{name}.driver"


def is_declared(node: Node, name: str) -> bool:
    return any(each == name or each.endswith(f"/lib{name}") for each in declared_providers(node))


def provider_problem(node: Node, name: str) -> str | None:
    """Why the provider `name`, such as mlx5, cannot serve. Ask only about an adapter that `library` does not list."""
    if not provider_file(node, name):
        return "is not installed"
    if not is_declared(node, name):
        return UNDECLARED
    if any("couldn't load driver" in line and f"lib{name}-" in line for line in library(node).warnings):
        return "does not load"
    return None
