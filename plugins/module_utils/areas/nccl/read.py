"""The copies of NCCL on a node. They are read as bytes and never loaded, because a user may have written them."""

from __future__ import annotations

import os
import re
import stat
from typing import NamedTuple

from ...formats.package_version import dotted
from ...node import CannotLook, Node, decode, recorded, remembered
from ...node.keep import literal
from ...policy import Policy
from ...system import host, loader, nvidia, packages
from . import nccl_release
from .nccl_release import Build

SONAME = "libnccl.so.2"
_SITES = ("lib/python3*/site-packages", "lib64/python3*/site-packages", "lib/python3*/dist-packages")
_WHEEL = f"/nvidia/nccl/lib/{SONAME}"


class Names(NamedTuple):
    runtime: str
    dev: str
    #: Moved with the others if installed, but never added.
    extras: tuple[str, ...] = ()


class Copy(NamedTuple):
    path: str
    #: None if nothing tells the version short of running the library.
    build: Build | None
    origin: str
    packaged: bool = False

    @property
    def version(self) -> str:
        return dotted(self.build.release) if self.build else "of unknown version"

    def __str__(self) -> str:
        return f"{self.path}: NCCL {self.build or self.version}, {self.origin}"


class Copies(NamedTuple):
    #: What a program gets that brings no copy of its own.
    default: Copy | None
    #: Further down the loader's path, or packaged and not on it.
    unused: list[Copy]
    #: In Python and conda environments, whose jobs use them whatever the system has.
    private: list[Copy]
    #: Entries of `nccl_environments` that match nothing.
    unmatched: list[str]
    #: Why an environment could not be searched.
    unread: list[str]
    notes: list[str]

    @property
    def used(self) -> list[Copy]:
        return [self.default, *self.private] if self.default else self.private


def names(node: Node) -> Names:
    if packages.uses_dpkg(node):
        return Names("libnccl2", "libnccl-dev")
    return Names("libnccl", "libnccl-devel", ("libnccl-static",))


def present(node: Node) -> dict[str, packages.Package]:
    """NCCL's packages, half-installed ones included."""
    runtime, dev, extras = names(node)
    everything = packages.inventory(node)
    return {name: everything[name] for name in (runtime, dev, *extras) if name in everything}


def pin(policy: Policy) -> Build | None:
    return nccl_release.parse(policy.nccl_version or "")


def driver_branch(node: Node) -> int | None:
    """Such as 550. A newer libcuda from a forward-compatibility package counts, since programs get that."""
    loaded = nvidia.driver_version(node)
    if loaded is None:
        return None
    library = loader.resolve(node, "libcuda.so.1")
    newer = re.findall(r"\.so\.([0-9]{3,})\.", library.real) if library else []
    return max(map(int, [loaded.partition(".")[0], *newer]))


def _size(node: Node, path: str) -> int | None:
    """None for anything but a regular file: opening a pipe or a device in a user's directory could block for ever."""
    status = node.stat(path)
    return status.st_size if status and stat.S_ISREG(status.st_mode) else None


def _from_wheel(node: Node, real: str) -> tuple[Build | None, str] | None:
    """The wheels for CUDA 11, 12 and 13 overwrite one another's file, and so do people. Its size tells whose it is."""
    site = real[: -len(_WHEEL)]
    for name in node.names_like(site, "nvidia_nccl_cu*") if real.endswith(_WHEEL) else ():
        match = re.fullmatch(r"nvidia_nccl_cu([0-9]+)-(.+)\.dist-info", name)
        if not match:
            continue
        record = f"{site}/{name}/RECORD"
        listing = decode(node.read_bytes(record) or b"") if 0 < (_size(node, record) or 0) < 1 << 20 else ""
        sizes = re.findall(rf"^{re.escape(_WHEEL[1:])},.*,([0-9]+)\r?$", listing, re.MULTILINE)
        build = nccl_release.parse(match[2])
        if build and sizes in ([], [str(_size(node, real))]):
            return build._replace(cuda=(int(match[1]),)), f"from the wheel nvidia-nccl-cu{match[1]}"
    return None


def _is_packaged(node: Node, real: str, package: packages.Package) -> bool:
    listed = [node.read(path) or "" for path in node.glob(f"{packages.DPKG}/info/{package.name}[.:]*list")]
    if listed:
        # ldconfig may have turned the package's own link to another file, so only the directories are resolved.
        owned = (os.path.split(path) for path in "\n".join(listed).split("\n") if "libnccl.so" in path)
        return any(os.path.join(node.realpath(directory), name) == real for directory, name in owned)
    build = nccl_release.parse(package.version)
    in_place = os.path.dirname(real) in ("/usr/lib64", f"/usr/lib/{node.arch}-linux-gnu")
    return bool(build and in_place and os.path.basename(real) == f"libnccl.so.{dotted(build.release)}")


@recorded("nccl_banner")
def _banner(node: Node, real: str) -> str:
    file = node.stream(real)
    if file is None:
        return ""
    with file:
        return str(nccl_release.banner(file) or "")


@remembered
def identify(node: Node, real: str) -> Copy:
    """The version and origin of a library, from the cheapest source that can be trusted."""
    package = present(node).get(names(node).runtime)
    if package and _is_packaged(node, real, package):
        origin = f"from the package {package.name} {package.version}{' (held)' if package.held else ''}"
        return Copy(real, nccl_release.parse(package.version), origin, packaged=True)
    wheel = _from_wheel(node, real)
    if wheel:
        return Copy(real, *wheel)
    build = nccl_release.parse(os.path.basename(real).partition(".so.")[2])
    if not build and _size(node, real):
        build = nccl_release.parse(_banner(node, real))
    conda = node.glob(f"{literal(os.path.dirname(os.path.dirname(real)))}/conda-meta/nccl-[0-9]*.json")
    if conda:
        return Copy(real, build or nccl_release.parse(os.path.basename(conda[0])[5:]), "from the conda package nccl")
    return Copy(real, build, "from no package that nodemend knows")


def _search(node: Node, environment: str) -> tuple[list[Copy], list[str]]:
    top = literal(environment)
    sites = [top, *(literal(site) for pattern in _SITES for site in node.glob(f"{top}/{pattern}"))]
    patterns = [f"{site}{inside}" for site in sites for inside in (_WHEEL, "/torch/lib/libnccl*.so*")]
    found = [path for pattern in (*patterns, f"{top}/lib/{SONAME}") for path in node.glob(pattern) if _size(node, path)]
    if not found and any(node.glob(f"{site}/torch/lib/libtorch_cuda.so") for site in sites):
        return [], [f"{environment} has PyTorch but no {SONAME}; NCCL may be linked into PyTorch, out of a pin's reach"]
    return [identify(node, real) for real in dict.fromkeys(map(node.realpath, found))], []


def _own_environments(node: Node) -> list[str]:
    """A job's: the active one, and that of the Python which runs this. The system's Python installs into /usr/local."""
    active = node.environ.get("VIRTUAL_ENV") or node.environ.get("CONDA_PREFIX")
    return [each for each in dict.fromkeys((active, node.python_prefix)) if each and each != "/usr"] or ["/usr/local"]


@remembered
def _copies(node: Node, patterns: tuple[str, ...], pinned: bool) -> Copies:
    system = [
        copy._replace(origin=f"{copy.origin}, found through {library.origin}")
        for library in loader.candidates(node, SONAME)
        for copy in [identify(node, library.real)]
    ]
    default, unused = (system[0] if system else None), system[1:]
    # Asking rpm costs a process, which a node without any sign of NCCL is spared.
    package = present(node).get(names(node).runtime) if system or pinned or packages.uses_dpkg(node) else None
    if package and package.complete and not any(copy.packaged for copy in system):
        unused.append(Copy(package.name, nccl_release.parse(package.version), "not on the loader's path", True))
    found = Copies(default, unused, [], [], [], [])
    for pattern in (*patterns, *(map(literal, _own_environments(node)) if host.in_job(node) else ())):
        try:
            environments = node.glob(pattern)
        except CannotLook as error:
            found.unread.append(str(error))
            continue
        if not environments and pattern in patterns:
            found.unmatched.append(pattern)
        for environment in environments:
            _add(node, environment, found)
    return found


def _add(node: Node, environment: str, found: Copies) -> None:
    try:
        private, notes = _search(node, environment)
    except CannotLook as error:
        found.unread.append(str(error))
        return
    found.notes.extend(notes)
    found.private.extend(copy for copy in private if copy.path not in [each.path for each in found.used])


def copies(node: Node, policy: Policy) -> Copies:
    return _copies(node, tuple(policy.nccl_environments), bool(policy.nccl_version))


def for_jobs(node: Node, policy: Policy) -> Copy | None:
    """The likeliest copy to be loaded. Inside a job, that of its own environment comes before the loader's."""
    own = _copies(node, (), bool(policy.nccl_version)).private
    return next(iter((*own, *copies(node, policy).used)), None)
