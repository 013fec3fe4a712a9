"""Which packages are installed and held, and which versions the repositories offer."""

from __future__ import annotations

import fnmatch
import re
from typing import NamedTuple

from ..formats import package_version, regex, versionlock
from ..node import CannotLook, Node, recorded, remembered
from . import host

DPKG = "/var/lib/dpkg"
VERSIONLOCK = "/etc/dnf/plugins/versionlock.conf"
DEFAULT_LOCK_LIST = "/etc/dnf/plugins/versionlock.list"
_DPKG_ARCHES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}
_DPKG_FIELD = regex.lazy(r"\n(Package|Status|Architecture|Version): ([^\n]*)")
_DPKG_USABLE = ("installed", "triggers-pending", "triggers-awaited")


class Package(NamedTuple):
    name: str
    #: As the package manager takes it: `[EPOCH:]VERSION-RELEASE`.
    version: str
    held: bool = False
    #: False if dpkg stopped part-way through it.
    complete: bool = True


def uses_dpkg(node: Node) -> bool:
    family = host.family(node)
    return family == host.DEBIAN or (family is None and node.exists(f"{DPKG}/status"))


def dpkg_updates(node: Node) -> list[str]:
    """Records that dpkg has not merged into its database, because it is running or was killed."""
    return [f"{DPKG}/updates/{name}" for name in node.listdir(f"{DPKG}/updates") if name.isdigit()]


def _from_dpkg(node: Node) -> dict[str, Package]:
    found: dict[str, Package] = {}
    for path in (f"{DPKG}/status", *dpkg_updates(node)):
        for stanza in (node.read(path) or "").split("\n\n"):
            fields = dict(_DPKG_FIELD.findall(f"\n{stanza}"))
            status = fields.get("Status", "").split()
            if "Package" not in fields or len(status) != 3:
                continue
            name, arch = fields["Package"], fields.get("Architecture", "all")
            if arch not in ("all", _DPKG_ARCHES.get(node.arch, arch)):
                name = f"{name}:{arch}"
            if status[2] in ("not-installed", "config-files"):
                found.pop(name, None)
            else:
                found[name] = Package(name, fields.get("Version", ""), status[0] == "hold", status[2] in _DPKG_USABLE)
    return found


def lock_list(node: Node) -> str | None:
    """The file in which dnf keeps its holds, or None if the versionlock plugin is absent or disabled."""
    settings = dict(re.findall(r"^(\w+)[ \t]*=[ \t]*(\S+)", node.read(VERSIONLOCK) or "", re.MULTILINE))
    if settings.get("enabled", "1").lower() in ("0", "false", "no", "off"):
        return None
    path: str | None = settings.get("locklist")
    return path


def locks(node: Node) -> dict[str, list[str]]:
    path = lock_list(node)
    return versionlock.parse(node.read(path) or "") if path else {}


def _from_rpm(node: Node) -> dict[str, Package]:
    if not node.which("rpm"):
        return {}
    result = node.run("rpm", "-qa", "--nodigest", "--nosignature", "--qf", r"%{NAME} %{EVR} %{ARCH}\n")
    if not result.ok:
        raise CannotLook(f"rpm cannot list the packages: {result.complaint}")
    locked, found = locks(node), {}
    rows = [row for row in map(str.split, result.out.splitlines()) if len(row) == 3 and row[2] in (node.arch, "noarch")]
    # Of several kernels, the newest stands for the name.
    for name, version, _ in sorted(rows, key=lambda row: package_version.order(row[1])):
        found[name] = Package(name, _without_zero_epoch(version), versionlock.holds(locked.get(name, []), version))
    return found


def _without_zero_epoch(version: str) -> str:
    return version[2:] if version.startswith("0:") else version


@remembered
def inventory(node: Node) -> dict[str, Package]:
    """Every package with files on the node, half-installed ones included."""
    return _from_dpkg(node) if uses_dpkg(node) else _from_rpm(node)


def installed(node: Node, *names: str) -> dict[str, Package]:
    """Those of `names` that are fully installed. A name may be a glob."""
    everything = inventory(node)
    matches = (each for name in names for each in (fnmatch.filter(everything, name) if "*" in name else [name]))
    return {name: everything[name] for name in matches if name in everything and everything[name].complete}


@recorded("available_versions")
def available(node: Node, name: str) -> list[str]:
    """The versions of `name` in the package lists as they stand, newest first. Nothing is downloaded."""
    if uses_dpkg(node):
        result = node.run("apt-cache", "madison", "--", name)
        rows = [[cell.strip() for cell in line.split("|")] for line in result.out.splitlines()]
        versions = [row[1] for row in rows if len(row) == 3 and row[0] == name and not row[2].endswith("Sources")]
    else:
        result = node.run(
            *("dnf", "repoquery", "--quiet", "--cacheonly", "--disableplugin=versionlock"),
            *("--setopt=*.skip_if_unavailable=1", f"--arch={node.arch},noarch", "--qf", r"%{name} %{evr}\n", name),
        )
        rows = [line.split() for line in result.out.splitlines()]
        versions = [_without_zero_epoch(row[1]) for row in rows if len(row) == 2 and row[0] == name]
    if not result.ok:
        raise CannotLook(f"cannot read the package lists: {result.complaint}")
    return sorted(set(versions), key=package_version.order, reverse=True)
