"""Node images: a base system and layers of shell script, each cached under the hash of its recipe."""

import resource
import secrets
import shlex
import ssl
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lab import host

REPOSITORY = "localhost/nodemend-lab"
IMPORTED = f"{REPOSITORY}:tree-"
DEBIAN_SUITES = {"debian12": "bookworm", "debian13": "trixie"}
VARIANTS = {
    "docker": ("docker.io",),
    "dnf": ("createrepo-c", "dnf", "dnf-plugins-core", "rpm"),
    "grub": ("grub-pc-bin", "grub2-common"),
}


def node_image(base: str = "debian12", variant: str | None = None, packages: Sequence[str] = ()) -> str:
    """Return the tag of a node image, building the layers that are not cached.

    `base` is debian12, debian13, the name of an image to pull, or a tag from `imported`, which is used as it is.
    """
    if base.startswith(IMPORTED):
        return base
    if variant is not None and variant not in VARIANTS:
        raise host.LabError(f"unknown variant {variant!r}: choose from {', '.join(VARIANTS)}")
    image = bootstrap(DEBIAN_SUITES[base]) if base in DEBIAN_SUITES else base
    image = layer(image, host.script("install-node.sh"), f"{base} packages")
    for extra in (VARIANTS[variant] if variant else (), packages):
        if extra:
            image = with_packages(image, extra)
    # Last, so that a change to this script rebuilds in a second.
    return layer(image, host.script("configure-node.sh"), f"{base} settings")


@contextmanager
def imported(tar_command: Sequence[str]) -> Iterator[str]:
    """The tag of an image made of the archive that the command prints. It lasts as long as the block."""
    tag = f"{IMPORTED}{secrets.token_hex(6)}"
    host.run("bash", "-o", "pipefail", "-c", f"{shlex.join(tar_command)} | {shlex.join(host.PODMAN)} import - {tag}")
    try:
        yield tag
    finally:
        host.podman("rmi", "--force", tag)


def with_packages(parent: str, packages: Sequence[str]) -> str:
    names = shlex.join(sorted(packages))
    return layer(parent, f"set -- {names}\n{host.script('install-packages.sh')}", names)


def bootstrap(suite: str) -> str:
    """A minimal Debian from mmdebstrap's default mirror, so that no image registry is needed."""
    command = ["mmdebstrap", "--quiet", "--variant=apt", "--dpkgopt=force-unsafe-io", suite]

    def build(tag: str) -> None:
        with tempfile.TemporaryDirectory() as directory:
            archive = Path(directory) / "root.tar"
            host.run(*host.SUDO, *command, archive)
            host.podman("import", archive, tag)

    return _cached(host.digest(*command), f"Debian {suite}", build)


def layer(parent: str, script: str, title: str) -> str:
    """The image that results from running a shell script in `parent`."""

    def build(tag: str) -> None:
        # A mirror behind a TLS proxy is trusted in the build exactly as it is on this machine.
        bundle = ssl.get_default_verify_paths().cafile
        trust = [f"--volume={bundle}:/run/host-ca.crt:ro"] if bundle else []
        container = host.podman("create", "--network=host", *ulimits(), *trust, parent, "sh", "-euc", script)
        try:
            host.podman("start", "--attach", container)
            host.podman("commit", "--quiet", container, tag)
        finally:
            host.podman("rm", "--force", "--time=0", container)

    return _cached(host.digest(parent, script), title, build)


def ulimits() -> list[str]:
    """Podman's default limits can be above what this machine lets it set, so derive them from our own."""
    options = []
    for name, kind, wanted in (("nofile", resource.RLIMIT_NOFILE, 65536), ("nproc", resource.RLIMIT_NPROC, 16384)):
        hard = resource.getrlimit(kind)[1]
        value = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        options.append(f"--ulimit={name}={value}:{value}")
    return options


_present: set[str] = set()


def _cached(recipe: str, title: str, build: Callable[[str], None]) -> str:
    tag = f"{REPOSITORY}:{recipe}"
    with host.building(recipe):
        if tag not in _present:
            _present.update(tags())
        if tag not in _present:
            print(f"lab: building {title} (once)", file=sys.stderr, flush=True)
            build(tag)
            _present.add(tag)
    return tag


def tags() -> list[str]:
    """Every cached image of the lab."""
    listed = host.podman("images", "--format={{.Repository}}:{{.Tag}}").split()
    return [tag for tag in listed if tag.startswith(f"{REPOSITORY}:")]
