"""Which releases of NCCL jobs get, and whether those are the pinned one, sound, and runnable."""

from __future__ import annotations

from collections.abc import Iterable

from ...disruption import INSTALL
from ...finding import Check, Finding, Remedy
from ...formats import nccl_conf
from ...formats.package_version import dotted
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import host, nccl_env, packages
from . import exposure, nccl_release
from . import read as nccl
from .bugs import BUGS, Bug
from .exposure import Exposure
from .nccl_release import Build

PIN = Check(
    "nccl.pin",
    "The NCCL packages are at `nccl_version`, and held",
    "Ranks on different releases fail or hang, and an ordinary upgrade moves an unheld package to the newest release "
    "and CUDA version. The runtime and development packages must be at one version that matches the pin and that the "
    "driver and the GPUs can run, and be held by apt or by dnf's versionlock.",
)
COPIES = Check(
    "nccl.copies",
    "Jobs get the copy of NCCL that is meant",
    "Lists each copy with its version and origin: the packages, the loader's path, and the environments in "
    "`nccl_environments`. A copy ahead of the package on the loader's path, or inside an environment, is out of the "
    "pin's reach. Versions come from package metadata, file names and the bytes of the library, which is never run.",
    in_job=True,
)
KNOWN_BUGS = Check(
    "nccl.known_bugs",
    "No copy of NCCL that jobs use has a known bug",
    "Compares each copy in use with the bugs whose first and last releases are known. One that ordinary jobs meet is a "
    "fault, and a rare one a warning. One that needs other hardware than this node's, or whose workaround is set, does "
    "not count. A release newer than the list is not a bad one.",
    in_job=True,
)
CUDA = Check(
    "nccl.cuda",
    "The driver and the GPUs can run the CUDA version that NCCL was built for",
    "A build for a newer major version of CUDA than the driver's fails with `CUDA driver version is insufficient for "
    "CUDA runtime version`. A newer minor version is fine, and a forward-compatibility libcuda counts. A build for "
    "CUDA 13 has no code for GPUs before Turing, such as V100 and P100, though driver 580 still runs them.",
    in_job=True,
)
_ABSENT = "no copy of NCCL is on the loader's path or in nccl_environments"


def _bugs(build: Build | None) -> list[Bug]:
    return [bug for bug in BUGS if build and bug.first <= build.release < bug.fixed_in]


def _common_bugs(node: Node, policy: Policy, build: Build) -> list[Bug]:
    return [bug for bug in _bugs(build) if exposure.to(node, policy, bug) is Exposure.COMMON]


def _off_pin(node: Node, pin: Build) -> str | None:
    """Why the packages are not at the pinned release."""
    present, name = nccl.present(node), nccl.names(node).runtime
    if name not in present:
        return f"{name} is not installed"
    build = nccl_release.parse(present[name].version)
    if not build or not build.satisfies(pin):
        return f"{name} is at {present[name].version}"
    if not build.runs_on(nccl.driver_branch(node)):
        return f"{name} is built for CUDA {dotted(build.cuda)}, which the driver cannot run"
    if build.suits_none_of(exposure.capabilities(node)):
        return f"{name} is built for CUDA {dotted(build.cuda)}, which has no code for GPUs as old as these"
    for package in present.values():
        if not package.complete:
            return f"{package.name} is only half installed"
        if package.version != present[name].version:
            return f"{package.name} is at {package.version}, unlike {name}"
    return None


def _pinning(node: Node, policy: Policy, pin: Build, moves: bool = True) -> Remedy:
    runtime, dev, _ = nccl.names(node)
    driver = nccl.driver_branch(node)
    if driver and not pin.runs_on(driver):
        limit = f"CUDA {nccl_release.cuda_of(driver)[0]}"
        return Remedy(f"Drop the CUDA suffix from nccl_version, or upgrade the driver: it runs {limit} at most")
    if pin.suits_none_of(exposure.capabilities(node)):
        return Remedy(f"Drop the CUDA suffix from nccl_version: CUDA {pin.cuda[0]} has no code for these GPUs")
    names = dict.fromkeys([runtime, dev, *nccl.present(node)])
    text = f"Install {' and '.join(names)} {policy.nccl_version} and hold them"
    if not moves:
        text = f"Hold {' and '.join(nccl.present(node))}"
    locks = None if packages.uses_dpkg(node) else packages.lock_list(node)
    lacks_plugin = not (locks or packages.uses_dpkg(node))
    return Remedy(
        f"{text}, which takes dnf's versionlock plugin" if lacks_plugin else text,
        role="nccl" if host.family(node) else None,
        activation=[INSTALL] if moves or lacks_plugin else [],
        paths=[locks] if locks else [packages.DEFAULT_LOCK_LIST] if lacks_plugin else [],
    )


def _obstacles(node: Node, policy: Policy, pin: Build) -> list[str]:
    """What someone should know before the pin is installed."""
    lines = [f"the pinned release has a known bug: it {bug.symptom}" for bug in _common_bugs(node, policy, pin)]
    try:
        offered = packages.available(node, nccl.names(node).runtime)
    except CannotLook:
        return lines
    if not nccl_release.choose(offered, pin, nccl.driver_branch(node), gpus=exposure.capabilities(node)):
        lines.append(
            f"the package lists, as last fetched, have no build that fits: {', '.join(offered) or 'none at all'}"
        )
    return lines


def pinned(node: Node, policy: Policy) -> Finding:
    pin = nccl.pin(policy)
    if pin is None:
        return PIN.skipped("nccl_version is not set")
    present = nccl.present(node)
    evidence = [f"{each.name} {each.version}, {'held' if each.held else 'not held'}" for each in present.values()]
    problem = _off_pin(node, pin)
    if problem:
        summary = f"NCCL is pinned to {policy.nccl_version}, but {problem}"
        return PIN.fault(summary, evidence + _obstacles(node, policy, pin), _pinning(node, policy, pin))
    if not all(package.held for package in present.values()):
        summary = f"NCCL {policy.nccl_version} is installed but not held, so the next upgrade moves it"
        return PIN.fault(summary, evidence, _pinning(node, policy, pin, moves=False))
    return PIN.ok(f"NCCL is held at {present[nccl.names(node).runtime].version}", evidence)


def _versions(copies: Iterable[nccl.Copy]) -> str:
    return ", ".join(sorted({copy.version for copy in copies}))


def copies(node: Node, policy: Policy) -> Finding:
    found, pin = nccl.copies(node, policy), nccl.pin(policy)
    default = found.default
    package = next((copy for copy in found.unused if copy.packaged), None)
    evidence = [
        *([f"{default}; programs get this one by default"] if default else []),
        *(f"{copy}; not used by default" for copy in found.unused),
        *(f"{copy}; jobs in its environment use it, and no system pin reaches it" for copy in found.private),
        *found.notes,
        *found.unread,
    ]
    if default and not default.packaged:
        away = Remedy(
            f"Take {default.path} off the loader's path (LD_LIBRARY_PATH, /etc/ld.so.conf.d) and run ldconfig"
        )
        got = f"programs get NCCL {default.version} from {default.path}"
        if pin and default.version != dotted(pin.release):
            # In a job this is the user's own choice, or the container's.
            verdict = COPIES.fault if default.build and not host.in_job(node) else COPIES.warn
            return verdict(f"{got}, which the pin to {policy.nccl_version} does not reach", evidence, away)
        if not pin and package and package.version != default.version:
            return COPIES.warn(f"{got}, which hides the package's {package.version}", evidence, away)
    if package and not default:
        again = Remedy(f"Run ldconfig, and reinstall {package.path} if that does not bring the library back")
        return COPIES.warn(f"{package.path} is installed, but the loader finds no {nccl.SONAME}", evidence, again)
    strays = [copy for copy in found.private if pin and copy.version != dotted(pin.release)]
    if strays:
        got = f"jobs in some environments get NCCL {_versions(strays)}"
        summary = f"{got}, which the pin to {policy.nccl_version} does not reach"
        return COPIES.warn(summary, evidence, Remedy("Install the pinned release in each, with pip or conda"))
    if found.unread:
        return COPIES.unknown(found.unread[0], evidence)
    if found.unmatched:
        summary = f"nothing here matches {', '.join(found.unmatched)} in nccl_environments"
        return COPIES.warn(summary, evidence, Remedy("Correct the path, or mount its file system"))
    if not evidence:
        return COPIES.skipped(_ABSENT)
    parts = [f"programs get NCCL {default.version}" if default else "the system has no NCCL"]
    parts += [f"environments bring their own {_versions(found.private)}"] if found.private else []
    return COPIES.ok("; ".join(parts), evidence)


def _replacing(node: Node, policy: Policy, copies: Iterable[nccl.Copy], advice: str) -> Remedy:
    """The pin is the one way in which the role moves a package: it never picks a release itself."""
    pin = nccl.pin(policy)
    if not all(copy.packaged for copy in copies):
        return Remedy(f"In the place that each copy comes from, install {advice}")
    if pin and _off_pin(node, pin) and not host.in_job(node) and not _common_bugs(node, policy, pin):
        return _pinning(node, policy, pin)
    return Remedy(f"Set nccl_version to {advice}")


def known_bugs(node: Node, policy: Policy) -> Finding:
    found = nccl.copies(node, policy)
    # An installed package counts even if its library is missing, since nothing else stands in for it.
    used = found.used + ([] if found.default else found.unused)
    met = {bug: exposure.to(node, policy, bug) for copy in used for bug in _bugs(copy.build)}
    affected = [(copy, bug) for copy in used for bug in _bugs(copy.build) if met[bug] is not Exposure.NONE]
    if not affected:
        unidentified = [
            f"the version of {copy.path} cannot be read without running it" for copy in used if not copy.build
        ]
        if unidentified or found.unread:
            return KNOWN_BUGS.unknown((unidentified + found.unread)[0])
        if met:
            needs = (f"it {bug.symptom}, but that takes {bug.needs.value}" for bug in met if bug.needs)
            return KNOWN_BUGS.ok(f"no known bug of NCCL {_versions(used)} affects this node", needs)
        return KNOWN_BUGS.ok(f"no bug is on record for NCCL {_versions(used)}") if used else KNOWN_BUGS.skipped(_ABSENT)

    asked = (nccl_env.setting(node, each.partition("=")[0]) for _, bug in affected for each in bug.workarounds)
    settings = {f"{each.name}={each.value}" for each in asked if each}
    evidence = [
        f"{copy.path}: NCCL {copy.version} {bug.symptom}; fixed in {dotted(bug.fixed_in)}"
        + "".join(f"; avoided here by {each}" for each in bug.workarounds if each in settings)
        + f" ({bug.source})"
        for copy, bug in affected
    ]
    exposed = [(copy, bug) for copy, bug in affected if settings.isdisjoint(bug.workarounds)]
    if not exposed:
        return KNOWN_BUGS.ok(f"the known bugs of NCCL {_versions(c for c, _ in affected)} are worked around", evidence)
    serious = [(copy, bug) for copy, bug in exposed if met[bug] is Exposure.COMMON] or exposed
    copy, bug = serious[0]
    advice = f"a release without the bug, such as {dotted(bug.fixed_in)}"
    advice += f". Until then, {bug.workarounds[0]} in {nccl_conf.PATH} avoids it" if bug.workarounds else ""
    verdict = KNOWN_BUGS.fault if met[bug] is Exposure.COMMON else KNOWN_BUGS.warn
    return verdict(f"NCCL {copy.version} {bug.symptom}", evidence, _replacing(node, policy, dict(serious), advice))


def _against_the_gpus(node: Node, policy: Policy, built: list[tuple[nccl.Copy, Build]]) -> Finding | None:
    gpus = exposure.capabilities(node)
    unfit = {copy: build for copy, build in built if build.lacks_code_for(gpus)}
    if not unfit:
        return None
    copy, build = next(iter(unfit.items()))
    too_old = build.lacks_code_for(gpus)
    summary = (
        f"NCCL {copy.version} is built for CUDA {dotted(build.cuda)}, which has no code for compute capability "
        f"{dotted(min(too_old))}, so collectives fail on {len(too_old)} of {len(gpus)} GPUs"
    )
    system = [copy] if copy == nccl.copies(node, policy).default else []
    remedy = _replacing(node, policy, system or unfit, f"a build for CUDA {build.cuda[0] - 1}")
    return (CUDA.fault if system and build.suits_none_of(gpus) else CUDA.warn)(summary, map(str, unfit), remedy)


def cuda(node: Node, policy: Policy) -> Finding:
    built = [(copy, copy.build) for copy in nccl.copies(node, policy).used if copy.build and copy.build.cuda]
    if not built:
        return CUDA.skipped("no copy of NCCL in use says which CUDA version it was built for")
    driver = nccl.driver_branch(node)
    if driver is None:
        return CUDA.skipped("no NVIDIA driver is loaded")
    too_new = {copy: build for copy, build in built if not build.runs_on(driver)}
    if not too_new:
        fits = CUDA.ok(f"driver branch {driver} can run each copy of NCCL in use")
        return _against_the_gpus(node, policy, built) or fits
    copy, build = next(iter(too_new.items()))
    limit = f"CUDA {nccl_release.cuda_of(driver)[0]}"
    summary = f"NCCL {copy.version} is built for CUDA {dotted(build.cuda)}, but driver branch {driver} stops at {limit}"
    # An environment may be shared with nodes that have a newer driver, or bring a libcuda of its own.
    system = [copy] if copy == nccl.copies(node, policy).default else []
    remedy = _replacing(node, policy, system or too_new, f"a build for {limit}, or upgrade the driver")
    return (CUDA.fault if system else CUDA.warn)(summary, map(str, too_new), remedy)


def facts(node: Node, policy: Policy) -> dict[str, str]:
    found = nccl.copies(node, policy)
    system = [found.default] if found.default else found.unused
    versions = {"nccl": _versions(system or found.private), "nccl_environments": _versions(found.private)}
    return {name: value for name, value in versions.items() if value}
