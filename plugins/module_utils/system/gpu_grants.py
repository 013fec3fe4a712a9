"""Which running containers would lose their GPUs at a systemd reload.

Under the systemd cgroup driver a reload rewrites each container's device rules from the list that runc gave systemd.
A GPU is missing from that list if NVIDIA's hook granted it afterwards, or if runc left it out for want of a link.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..formats.text import first_few
from ..node import Node, recorded, remembered
from . import bundles, docker, nvidia_runtime, programs

HOOK, NO_LINKS = "hook", "links"
_CAUSES = {HOOK: "NVIDIA's hook with systemd cgroups", NO_LINKS: "started without links in /dev/char"}
_NVIDIA_MAJOR = 195
#: Devices go by their names in /dev/char. 254 is nvidia-modeset, and each lower number a GPU.
_CONTROL, _MODESET = "195:255", "195:254"
#: These leave out a device that has no link. So does every runc under an older systemd, which could not use it.
_RUNC_NEEDS_LINKS, _SYSTEMD_NEEDS_NO_LINKS = ((1, 1, 3), (1, 1, 6)), (240,)
_NAMED = 3


class _Grant(NamedTuple):
    """How one container under the systemd driver got its GPUs."""

    client: str
    name: str
    #: The unit that holds its device rules.
    scope: str
    hooked: bool
    #: NVIDIA's devices that the engine itself has allowed.
    declared: frozenset[str]


def listed(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    return f"container{'s' if len(ordered) > 1 else ''} {first_few(ordered, _NAMED)}"


def _asks_for_gpus(environment: Iterable[str] | None) -> bool:
    """Whether NVIDIA's runtime would hand out devices by their number or UUID, and not by a CDI name."""
    variables = dict(each.partition("=")[::2] for each in environment or ())
    wanted = variables.get("NVIDIA_VISIBLE_DEVICES", "all" if "CUDA_VERSION" in variables else "")
    return wanted not in ("", "void", "none") and "/gpu=" not in wanted


def _from_bundle(bundle: bundles.Bundle, name: str | None) -> _Grant | None:
    spec = bundle.spec
    linux = spec.get("linux") or {}
    allowed = [rule for rule in (linux.get("resources") or {}).get("devices") or () if rule.get("allow")]
    everything = any(rule.get("major") in (None, -1) and "w" in rule.get("access", "w") for rule in allowed)
    cgroup = linux.get("cgroupsPath", "").split(":")
    if everything or len(cgroup) != 3:  # slice:prefix:name is the systemd driver's form.
        return None
    hooks = [hook.get("path", "") for stage in (spec.get("hooks") or {}).values() for hook in stage or ()]
    has_hook = any(os.path.basename(path).startswith("nvidia-container-") for path in hooks)
    # nvidia-uvm has no fixed number.
    files = [each for each in linux.get("devices") or () if each.get("path", "").startswith("/dev/nvidia-uvm")]
    devices = [*files, *(rule for rule in allowed if rule.get("major") == _NVIDIA_MAJOR)]
    minors = [(each.get("major"), each.get("minor")) for each in devices]
    if any(minor in (None, -1) for _, minor in minors):  # A rule for the whole major needs no link.
        return None
    return _Grant(
        bundle.client,
        name or (spec.get("annotations") or {}).get("io.kubernetes.cri.sandbox-name") or bundle.id[:12],
        f"{cgroup[1]}-{cgroup[2]}.scope",
        has_hook and _asks_for_gpus((spec.get("process") or {}).get("env")),
        frozenset(f"{major}:{minor}" for major, minor in minors),
    )


def _from_inspect(node: Node, container: Mapping[str, Any]) -> _Grant | None:
    """For a container whose bundle is not found. Its settings tell what it asked for, and not what it got."""
    settings = container.get("HostConfig") or {}
    if settings.get("Privileged"):
        return None
    drivers = [request.get("Driver") for request in settings.get("DeviceRequests") or ()]
    by_runtime = "nvidia" in (settings.get("Runtime") or "")
    gpus_flag = any(driver not in ("cdi", "nvidia.cdi") for driver in drivers)
    asks = gpus_flag or (by_runtime and _asks_for_gpus((container.get("Config") or {}).get("Env")))
    hooked = asks and (not by_runtime or nvidia_runtime.uses_hook(node))
    files = (each.get("PathOnHost", "") for each in settings.get("Devices") or ())
    numbers = filter(None, (re.fullmatch(r"/dev/nvidia(ctl|[0-9]+)", path) for path in files))
    declared = {_CONTROL if number[1] == "ctl" else f"{_NVIDIA_MAJOR}:{number[1]}" for number in numbers}
    if not hooked and (asks or drivers):
        declared.add(_CONTROL)  # Every CDI device brings it.
    if not (hooked or declared) or docker.info(node).get("CgroupDriver") != "systemd":
        return None
    return _Grant(
        docker.UNIT, docker.name_of(container), f"docker-{container['Id']}.scope", hooked, frozenset(declared)
    )


def _grants(node: Node) -> Iterator[_Grant | None]:
    described = {each["Id"]: each for each in docker.containers(node)}
    for bundle in bundles.running(node):
        if bundle.spec:
            container = described.pop(bundle.id, None)
            yield _from_bundle(bundle, docker.name_of(container) if container else None)
    yield from (_from_inspect(node, container) for container in described.values())


def systemd_needs_links(node: Node) -> bool:
    return () < programs.release(node, "systemctl") < _SYSTEMD_NEEDS_NO_LINKS


def _needs_links(node: Node) -> bool:
    first, last = _RUNC_NEEDS_LINKS
    return first <= programs.release(node, "runc") <= last or systemd_needs_links(node)


def lacks_links(node: Node) -> bool:
    """Whether a container that starts now would be at risk, even with CDI or `--device`."""
    return _needs_links(node) and not node.exists(f"/dev/char/{_CONTROL}")


def _left_out(node: Node, grant: _Grant) -> bool:
    """systemd's own list decides, because a link that is made later does not help a container that runs already."""
    links = {f"/dev/char/{device}" for device in grant.declared - {_MODESET}}
    if not links or not _needs_links(node):
        return False
    shown = node.run("systemctl", "show", "--property=DeviceAllow", "--", grant.scope).out
    known = set(re.findall(r"^DeviceAllow=(\S+)", shown, re.MULTILINE))
    return not links <= known if known else not all(map(node.exists, links))


def _cause(node: Node, grant: _Grant) -> str | None:
    gpus = {device for device in grant.declared if device.startswith(f"{_NVIDIA_MAJOR}:")} - {_CONTROL, _MODESET}
    if grant.hooked and not (gpus and _CONTROL in grant.declared):
        return HOOK
    return NO_LINKS if _left_out(node, grant) else None


def _hazard(cause: str, names: Iterable[str]) -> str:
    """An anonymised capture finds the names by this wording."""
    return f"a systemd reload would take the GPUs from {listed(names)} ({_CAUSES[cause]})"


@remembered
@recorded("exposed_containers")
def exposed(node: Node) -> list[list[str]]:
    """The client that started them, the cause, and a sentence that names them, for each group of containers."""
    names: dict[tuple[str, str], list[str]] = {}
    for grant in filter(None, _grants(node)):
        cause = _cause(node, grant)
        if cause:
            names.setdefault((grant.client, cause), []).append(grant.name)
    return [[client, cause, _hazard(cause, group)] for (client, cause), group in sorted(names.items())]
