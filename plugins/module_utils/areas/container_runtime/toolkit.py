"""The toolkit itself: its packages, where they come from, and its settings."""

from __future__ import annotations

from dataclasses import replace

from ...finding import Check, Finding, Judge, Remedy
from ...formats import package_version
from ...formats.package_version import dotted
from ...formats.syntax import ParseError
from ...formats.toml import Document
from ...formats.toml_edit import rendered
from ...node import Node
from ...policy import Policy
from ...system import nvidia_runtime
from . import docker_gpus, engines, rootless, runtimes, toolkit_sources
from . import read_toolkit as toolkit
from .common import NO_ENGINE, mend, mend_with_packages

TOOLKIT = Check(
    "container_runtime.toolkit",
    "The NVIDIA Container Toolkit is installed, with all its packages at one version",
    "Docker and containerd call nvidia-container-runtime, Podman's CDI specs call nvidia-ctk, and enroot calls "
    "nvidia-container-cli. From release 1.18 the four packages work only at exactly the same version.",
)
SECURITY = Check(
    "container_runtime.security",
    "The toolkit has the known security fixes",
    "Several releases let a crafted image escape its container. Jobs still run, so this is a warning; "
    "naming it in --only upgrades the toolkit.",
)
APT_LISTS = Check(
    "container_runtime.apt_lists",
    "No apt list from nvidia-docker is left",
    "The lists that NVIDIA's older instructions wrote name the same repositories as newer ones, with another key. "
    "apt then refuses to do anything: `Conflicting values set for option Signed-By`.",
)
NO_CGROUPS = Check(
    "container_runtime.no_cgroups",
    "The toolkit may grant devices to containers that root starts",
    "`no-cgroups = true` in the toolkit's config.toml is for rootless engines. Under a rootful one the container sees "
    "the GPUs but may not open them: `Failed to initialize NVML: Unknown Error`. Only NVIDIA's hook reads it. "
    "Somebody has chosen it, so it is repaired only if named in --only.",
)
LDCONFIG = Check(
    "container_runtime.ldconfig",
    "The toolkit runs the host's ldconfig",
    "Newer releases refuse an `ldconfig` in config.toml that does not start with @, and no GPU container starts: "
    "`is not host-relative`.",
)

_FIXES = {
    (1, 16, 2): "CVE-2024-0132, CVE-2024-0133",
    (1, 17, 0): "CVE-2024-0134",
    (1, 17, 3): "CVE-2024-0135, CVE-2024-0136, CVE-2024-0137",
    (1, 17, 4): "CVE-2025-23359",
    (1, 17, 8): "CVE-2025-23266, CVE-2025-23267",
    (1, 19, 1): "CVE-2026-24260",
}
_MUST_MATCH, _HOST_LDCONFIG_ONLY = (1, 18), (1, 17, 3)


def _missing(node: Node, policy: Policy) -> list[str]:
    return [engine for engine in engines.in_use(node, policy) if runtimes.lacking(node, engine)]


def installed(node: Node, policy: Policy) -> Finding:
    if not engines.in_use(node, policy):
        return TOOLKIT.skipped(NO_ENGINE)
    versions, missing = toolkit.package_versions(node), _missing(node, policy)
    evidence = [f"{name} {version}" for name, version in versions.items()]
    if missing:
        programs, names = (sorted(set(each)) for each in zip(*(toolkit.NEEDS[engine] for engine in missing)))
        summary = f"{' and '.join(programs)} not found, so containers under {' and '.join(missing)} see no GPU"
        if set(names) <= set(versions):
            return TOOLKIT.fault(summary, evidence, Remedy(f"Reinstall {' '.join(versions)}: files of theirs are gone"))
        remedy = mend_with_packages(node, policy, f"Install {' and '.join(names)}", names)
        return TOOLKIT.fault(summary, evidence, remedy)
    if len(set(versions.values())) > 1:
        newest = max(versions.values(), key=package_version.order)
        install = [f"{name}={newest}" for name in versions]
        remedy = mend_with_packages(node, policy, f"Bring all of them to {newest}", install)
        if toolkit.release(newest) >= _MUST_MATCH:
            return TOOLKIT.fault("the toolkit's packages differ in version, and from 1.18 must match", evidence, remedy)
        return TOOLKIT.warn("the toolkit's packages differ in version", evidence, remedy)
    return TOOLKIT.ok(f"the toolkit {dotted(toolkit.oldest_release(node))}".strip() + " is installed", evidence)


def security(node: Node, policy: Policy) -> Finding:
    if not engines.in_use(node, policy):
        return SECURITY.skipped(NO_ENGINE)
    release = toolkit.oldest_release(node)
    if not release:
        return SECURITY.skipped("no release of the toolkit was found")
    lacks = [f"{cves}: fixed in {dotted(fixed)}" for fixed, cves in _FIXES.items() if release < fixed]
    if not lacks:
        return SECURITY.ok(f"{dotted(release)} has the fixes up to {dotted(max(_FIXES))}")
    safe, names = dotted(max(_FIXES)), list(toolkit.package_versions(node))
    text = f"Upgrade the toolkit to {safe} or newer"
    return SECURITY.warn(
        f"the toolkit {dotted(release)} lacks security fixes; a crafted image can escape its container",
        lacks,
        mend_with_packages(node, policy, text, names, at_least=safe) if names else Remedy(text),
    )


def apt_lists(node: Node, policy: Policy) -> Finding:
    if not node.exists(toolkit_sources.LISTS):
        return APT_LISTS.skipped("this node has no apt lists")
    paths, conflict = toolkit_sources.leftovers(node), toolkit_sources.conflict(node)
    if not paths:
        return APT_LISTS.ok("no list from nvidia-docker is left")
    remedy = mend(f"Remove {' and '.join(paths)}", paths=paths)
    if not conflict:
        return APT_LISTS.warn("lists from nvidia-docker are left, and can break apt", paths, remedy)
    if _missing(node, policy):
        summary = "lists from nvidia-docker break apt, so the toolkit cannot be installed"
        return APT_LISTS.fault(summary, [*paths, conflict], remedy)
    return APT_LISTS.warn("lists from nvidia-docker break apt", [*paths, conflict], remedy)


def _source(settings: Document, key: str) -> list[str]:
    return [f"{toolkit.CONFIG}:{settings.line_of(toolkit.CLI, key)} {key} = {rendered(settings.get(toolkit.CLI, key))}"]


def _setting(key: str, value: object) -> Remedy:
    return mend(f"Set {key} = {rendered(value)} in {toolkit.CONFIG}", paths=[toolkit.CONFIG], settings={key: value})


def _rootful(node: Node, policy: Policy) -> list[str]:
    return [engine for engine in engines.in_use(node, policy) if engine in ("docker", "containerd")]


def _not_read(node: Node, policy: Policy) -> str | None:
    if not _rootful(node, policy):
        return "only Docker and containerd depend on this setting"
    return None if node.exists(toolkit.CONFIG) else f"there is no {toolkit.CONFIG}"


def _calls_hook(node: Node, engine: str) -> bool:
    return nvidia_runtime.uses_hook(node) or (engine == "docker" and docker_gpus.flag_uses_hook(node))


def no_cgroups(node: Node, policy: Policy) -> Finding:
    if why := _not_read(node, policy):
        return NO_CGROUPS.skipped(why)
    try:
        settings = toolkit.settings(node)
    except ParseError as error:
        summary = f"{toolkit.CONFIG} does not parse, so NVIDIA's runtime starts no container"
        return NO_CGROUPS.fault(summary, [error.at(toolkit.CONFIG)], Remedy(f"Correct line {error.line} by hand"))
    if settings.get(toolkit.CLI, "no-cgroups") is not True:
        return NO_CGROUPS.ok("no-cgroups is off")
    evidence = _source(settings, "no-cgroups")
    hooked = [engine for engine in _rootful(node, policy) if _calls_hook(node, engine)]
    if not hooked:
        return NO_CGROUPS.ok("no-cgroups has no effect in CDI mode", evidence)
    summary = f"no-cgroups is on, so containers that root starts under {' and '.join(hooked)} may not open their GPUs"
    if rootless.in_use(node):
        advice = "A rootless engine is set up here and needs no-cgroups. Move it to CDI, then set no-cgroups = false"
        return NO_CGROUPS.warn(summary, evidence, Remedy(advice))
    remedy = _setting("no-cgroups", False)
    remedy = replace(remedy, text=f"{remedy.text}, unless somebody runs a rootless engine here, which needs it")
    if rootless.installed(node):
        return NO_CGROUPS.warn(summary, [*evidence, "a rootless engine is installed"], remedy)
    # `true` is never the default, and a rootless engine can hide in a home that root may not read.
    if NO_CGROUPS.id not in policy.nodemend_only:
        remedy = Remedy(f"{remedy.text}. `nodemend repair --only {NO_CGROUPS.id}` sets it")
    return NO_CGROUPS.fault(summary, evidence, remedy)


def ldconfig(node: Node, policy: Policy) -> Finding:
    if why := _not_read(node, policy):
        return LDCONFIG.skipped(why)
    try:
        settings = toolkit.settings(node)
    except ParseError:
        return LDCONFIG.skipped(f"{toolkit.CONFIG} does not parse; see {NO_CGROUPS.id}")
    value = str(settings.get(toolkit.CLI, "ldconfig") or "@")
    if value.startswith("@"):
        return LDCONFIG.ok("the host's ldconfig is used")
    if toolkit.oldest_release(node) < _HOST_LDCONFIG_ONLY or settings.get("features", "allow-ldconfig-from-container"):
        return LDCONFIG.ok("the container's own ldconfig is allowed", _source(settings, "ldconfig"))
    wanted = "@/sbin/ldconfig.real" if node.exists("/sbin/ldconfig.real") else "@/sbin/ldconfig"
    return LDCONFIG.fault(
        "the toolkit refuses an ldconfig that is not the host's, so no GPU container starts",
        _source(settings, "ldconfig"),
        _setting("ldconfig", wanted),
    )


CHECKS: dict[Check, Judge] = {
    TOOLKIT: installed,
    SECURITY: security,
    APT_LISTS: apt_lists,
    NO_CGROUPS: no_cgroups,
    LDCONFIG: ldconfig,
}
