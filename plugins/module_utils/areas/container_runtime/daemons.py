"""Docker and containerd: the runtimes that the live daemon reports decide, and its files explain."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from ...disruption import DAEMON_RELOAD
from ...finding import Check, Finding, Judge, Remedy
from ...node import CannotLook, Node, NotRecorded
from ...policy import Policy
from ...system import containerd, containers, daemon_options, docker, systemd
from . import docker_gpus as gpus
from . import engines, runtimes
from . import read_toolkit as toolkit
from .common import mend, mend_with_packages
from .runtimes import Runtimes
from .toolkit import TOOLKIT

DOCKER = Check(
    "container_runtime.docker",
    "Docker has the NVIDIA runtime",
    "Without it `docker run --runtime=nvidia` fails with `Unknown runtime specified nvidia`. `docker info` is asked, "
    "and the runtime's program must exist. With container_runtime_default it must also be the default. "
    "While `--gpus` or CDI works and nothing asks for the runtime, its absence is only a warning.",
)
DOCKER_GPUS = Check(
    "container_runtime.docker_gpus",
    "`docker run --gpus` finds NVIDIA's hook, or a CDI spec",
    "dockerd looks for the hook once, as it starts; without it `--gpus` fails with `could not select device driver`. "
    "The daemon does not tell what it found, so its start is compared with the toolkit's first installation. "
    "From Docker 29.2 a CDI spec and nvidia-cdi-hook will do.",
)
CONTAINERD = Check(
    "container_runtime.containerd",
    "containerd has the NVIDIA runtime",
    'Without it pods see no GPU, or fail with `no runtime for "nvidia" is configured`. The live CRI plugin is asked '
    "for its runtimes. With container_runtime_default NVIDIA's must also be the default.",
)
_RELOAD_DOCKER, _RESTART_DOCKER = "reload:docker", "restart:docker"


class _Daemon(NamedTuple):
    unit: str
    #: The file that the role would edit.
    path: str
    configured: Runtimes
    #: None if the daemon is not running.
    live: Runtimes | None
    #: What makes a change to the file live.
    steps: Sequence[str]
    #: Lines that keep the daemon from reading its files at all.
    errors: Sequence[str] = ()
    #: What a person must do instead, if an edit of the file cannot help.
    advice: str | None = None
    #: The option that gives containers GPUs here, if nothing needs the runtime.
    other_way: str | None = None


def _gap(node: Node, have: Runtimes, default: bool) -> str | None:
    """What is wrong with these runtimes, to follow the engine's name."""
    names = have.nvidia(node)
    if not names and runtimes.NAME in have.binaries:
        return f"has a runtime named nvidia, but {have.binaries[runtimes.NAME] or 'runc'} is not NVIDIA's, or is gone"
    if not names:
        return "has no NVIDIA runtime"
    return f"has {have.default} as its default runtime, not NVIDIA's" if default and have.default not in names else None


def _verdict(check: Check, node: Node, policy: Policy, daemon: _Daemon) -> Finding:
    unit, default = daemon.unit, policy.container_runtime_default
    install, steps = runtimes.lacking(node, unit), daemon.steps if systemd.service(node, unit).running else []
    on_disk = _gap(node, daemon.configured, default)
    now = _gap(node, daemon.live, default) if daemon.live else on_disk
    evidence = [daemon.live.listing(f"{unit} reports")] if daemon.live else []
    if daemon.errors:
        remedy = Remedy(f"Correct that by hand; nodemend leaves a file alone that {unit} would not accept")
        if daemon.live and (not now or daemon.other_way):
            return check.warn(f"{unit} would not start again with its configuration", daemon.errors, remedy)
        summary = f"{unit} {now if daemon.live else 'is down'}, and its configuration is not valid"
        return check.fault(summary, [*daemon.errors, *evidence], remedy)
    evidence.append(daemon.configured.listing(daemon.path))
    if not on_disk and not now:
        if install:
            return check.skipped(f"the runtime is registered, but its program is missing; see {TOOLKIT.id}")
        return check.ok(f"{unit} has the NVIDIA runtime" + ("" if daemon.live else " in its configuration"), evidence)
    first, how = "Install the toolkit, then " if install else "", "restart" if f"restart:{unit}" in steps else "reload"
    # A default that only a person can set must not keep the runtime itself from going live.
    half_done = daemon.advice and daemon.live and daemon.configured.nvidia(node) and not daemon.live.nvidia(node)
    if not on_disk or half_done:
        remedy = mend_with_packages(node, policy, f"{first}{how} {unit}".capitalize(), install, steps)
        return check.pending(f"{unit} is configured, but the running daemon {now}", evidence, remedy)
    text = f"{first}register the runtime{' as the default' if default else ''} in {daemon.path}"
    text = text[0].upper() + text[1:] + (f", and {how} {unit}" if steps else "")
    if daemon.advice:
        remedy = Remedy(daemon.advice)
    else:
        remedy = mend_with_packages(node, policy, text, install, steps, [daemon.path])
    if not now:
        return check.warn(f"{unit} will lose the NVIDIA runtime when it restarts", evidence, remedy)
    if daemon.other_way:
        return check.warn(f"{unit} {now}: `{daemon.other_way}` works, but `--runtime=nvidia` fails", evidence, remedy)
    return check.fault(f"{unit} {now}, so containers that rely on it get no GPU", evidence, remedy)


def absent(check: Check, node: Node, policy: Policy, engine: str) -> Finding | None:
    """The finding for an engine that is not judged here, or that the policy names in vain."""
    why = engines.why_not(node, policy, engine)
    if why:
        return check.skipped(why)
    if engines.installed(node, engine):
        return None
    remedy = Remedy(f"Install {engine}, or take it out of container_runtime_engines")
    return check.fault(f"{engine} is in container_runtime_engines, but is not installed", remedy=remedy)


def _started_without_hook(node: Node) -> bool:
    service = systemd.service(node, docker.UNIT)
    return service.running and (bool(runtimes.lacking(node, "docker")) or toolkit.came_after(node, service))


def _docker_steps(node: Node) -> list[str]:
    service, config = systemd.service(node, docker.UNIT), docker.config(node)
    flags = ("--add-runtime", "--default-runtime")
    if daemon_options.values(config.argv, *flags) != daemon_options.values(config.live_argv, *flags):
        return [DAEMON_RELOAD, _RESTART_DOCKER] if service["NeedDaemonReload"] == "yes" else [_RESTART_DOCKER]
    # A reload registers the runtime, but only a restart enables --gpus. That is worth no container's life.
    enables_gpus = _started_without_hook(node) and not containers.restart_hazards(node, docker.UNIT)
    can_reload = service["CanReload"] != "no" and not config.reload_drops_runtimes
    return [_RELOAD_DOCKER if can_reload and not enables_gpus else _RESTART_DOCKER]


def _needs_runtime(node: Node, policy: Policy) -> bool:
    """Whether the site has asked for Docker's NVIDIA runtime, or something on the node refers to it."""
    if policy.container_runtime_default or policy.container_runtime_engines != "auto":
        return True
    have = runtimes.docker_configured(node)
    # A file that does not parse may well name it.
    if docker.config(node).error or runtimes.NAME in (*have.binaries, have.default):
        return True
    if engines.serves_kubelet(node, docker.UNIT):
        return True  # The kubelet cannot pass `--gpus`.
    with contextlib.suppress(NotRecorded):
        return runtimes.NAME in docker.runtimes_in_use(node)
    return False


def _flag_advice(config: docker.Config, have_runtime: bool) -> str:
    if have_runtime:
        flag, why = "--default-runtime=nvidia", f"dockerd would refuse it in {config.path}"
    else:
        flag, why = f"--add-runtime nvidia={runtimes.BINARY}", f"a reload would keep only those in {config.path}"
    passed = "this setting as a flag" if have_runtime else "runtimes as flags"
    return f"docker.service passes {passed}, so {why}. Pass {flag} there, and restart docker"


def docker_runtime(node: Node, policy: Policy) -> Finding:
    if finding := absent(DOCKER, node, policy, "docker"):
        return finding
    config, have = docker.config(node), runtimes.docker_configured(node)
    errors = [config.error] if config.error else []
    errors += [f"{config.path} sets {key}, which is also a flag on docker.service" for key in config.duplicates]
    registered, live = bool(have.nvidia(node)), runtimes.docker_live(node)
    advice = None if runtimes.docker_edits(node, policy.container_runtime_default) else _flag_advice(config, registered)
    may_do_without = not (registered or toolkit.lacking(node, "docker") or _needs_runtime(node, policy))
    other_way = gpus.way_without_runtime(node) if may_do_without else None
    daemon = _Daemon("docker", config.path, have, live, _docker_steps(node), errors, advice, other_way)
    return _verdict(DOCKER, node, policy, daemon)


def docker_gpus(node: Node, policy: Policy) -> Finding:
    why = engines.why_not(node, policy, "docker")
    if why or not docker.running(node):
        return DOCKER_GPUS.skipped(why or "docker is not running")
    if gpus.flag_uses_cdi(node):
        return DOCKER_GPUS.ok("dockerd serves `--gpus` from a CDI spec")
    if runtimes.lacking(node, "docker"):
        return DOCKER_GPUS.skipped(f"the toolkit is missing; see {TOOLKIT.id}")
    if not node.which(toolkit.HOOK):
        versions = toolkit.package_versions(node)
        text = f"Install {toolkit.PACKAGE}, which has the hook, and then restart docker"
        lacks_package = versions and toolkit.PACKAGE not in versions
        remedy = mend_with_packages(node, policy, text, [toolkit.PACKAGE]) if lacks_package else Remedy(text)
        return DOCKER_GPUS.warn(f"{toolkit.HOOK} not found, so `docker run --gpus` fails", remedy=remedy)
    if _started_without_hook(node):
        summary = "dockerd started before the toolkit came, so `docker run --gpus` fails until it restarts"
        return DOCKER_GPUS.warn(summary, remedy=mend("Restart docker", steps=[_RESTART_DOCKER]))
    return DOCKER_GPUS.ok("the hook is installed, and nothing shows that dockerd started without it")


def containerd_runtime(node: Node, policy: Policy) -> Finding:
    if finding := absent(CONTAINERD, node, policy, "containerd"):
        return finding
    config = containerd.config(node)
    if config.cri_disabled:
        remedy = Remedy(f"Take cri out of disabled_plugins in {config.path}, or containerd out of the variable")
        summary = "containerd is in container_runtime_engines, but its CRI plugin, which holds runtimes, is disabled"
        return CONTAINERD.fault(summary, remedy=remedy)
    have, live = runtimes.containerd_configured(node), runtimes.containerd_live(node)
    if live is None and systemd.service(node, containerd.UNIT).running and have.nvidia(node):
        raise CannotLook("containerd runs, but its CRI plugin does not answer; `ctr plugins ls -d id==cri` says why")
    errors = [config.error] if config.error else []
    daemon = _Daemon("containerd", config.target, have, live, ["restart:containerd"], errors)
    return _verdict(CONTAINERD, node, policy, daemon)


CHECKS: dict[Check, Judge] = {DOCKER: docker_runtime, DOCKER_GPUS: docker_gpus, CONTAINERD: containerd_runtime}
