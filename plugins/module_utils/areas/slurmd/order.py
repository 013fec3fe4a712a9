"""slurmd looks for its GPUs once, as it starts, so their device files must be there first."""

from __future__ import annotations

import re

from ...finding import Check, Finding, Remedy
from ...formats import regex
from ...formats.slurm_node import SlurmNode
from ...formats.text import first_few
from ...node import Node, recorded, unless_refused
from ...policy import Policy
from ...system import driver_files, edits, gpu_devices, nvidia, scheduler, slurm, slurm_gres, systemd
from . import gres
from .state import STATE

ORDER = Check(
    "slurmd.order",
    "slurmd starts after the GPUs' device files exist",
    "slurmd waits 20 s for a File= of gres.conf and then exits. Under AutoDetect it registers with the GPUs that it "
    "finds at once, and Slurm rejects the node. The check goes by what has happened in this boot: files that are "
    "missing, slurmd's last error, and whether the files are younger than slurmd. Only then may it ask slurmctld.",
)
_GAVE_UP = regex.lazy(r"can't stat gres.conf file (/dev/nvidia[0-9]+)")
_NAMED = 4


def _remedy(node: Node, then: str = "") -> Remedy:
    """`then` is `start` or `restart`, if slurmd has to look again."""
    obstacle, steps = gpu_devices.obstacle(node), [f"{then}:slurmd"] if then else []
    after = f", and {then} slurmd. {gres.then_resume(node)}" if then else ""
    if obstacle:
        return Remedy(f"As {obstacle}, order slurmd after what makes the device files yourself{after}")
    text = f"Make the device files now, and at every boot through {gpu_devices.UNIT}, ordered before slurmd{after}"
    return Remedy(text, "slurmd", steps, gpu_devices.BOOT_FILES, params={"device_files": True})


def _has_to_look_again(node: Node, verb: str, seen: str, evidence: list[str]) -> Finding:
    if gpu_devices.has_boot_unit(node) and not gres.missing_files(node):
        remedy = Remedy(f"{verb.capitalize()} slurmd. {gres.then_resume(node)}", "slurmd", [f"{verb}:slurmd"])
        return ORDER.pending(seen, evidence, remedy)
    return ORDER.fault(seen, evidence, _remedy(node, verb))


def _gave_up(node: Node) -> list[str]:
    """The error of a slurmd that has failed for want of a file which the driver's GPUs do have."""
    if slurm.slurmd_pid(node):
        return []
    errors = [(line, _GAVE_UP.search(line)) for line in slurm.complaints(node)]
    return [line for line, found in errors if found and found[1] in gpu_devices.of_gpus(node)]


@recorded("made_after_slurmd")
def _is_younger_than_slurmd(node: Node, path: str) -> bool:
    pid, made = slurm.slurmd_pid(node), gpu_devices.made_at(node, path)
    return bool(pid and made and made > edits.started(node, pid))


def _rejection(node: Node, policy: Policy) -> SlurmNode | None:
    """Slurm's verdict, unless the run leaves slurmctld alone, as the health check does."""
    if STATE.id in policy.nodemend_skip or policy.nodemend_scheduler not in ("auto", scheduler.SLURM):
        return None
    with unless_refused():  # slurmd.state says so.
        rejected = (state for state in scheduler.slurm_verdict(node, policy) if state.rejected)
        return next((state for state in rejected if state.lacks_gpus), None)
    return None


@recorded("slurmd_awaits_gpus")
def _site_has_ordered_it(node: Node) -> bool:
    lines = systemd.unit_settings(node, "slurmd", "After", "Unit") + systemd.unit_settings(
        node, "slurmd", "ExecStartPre"
    )
    return any(re.search("nvidia|gpu|cuda", line.value, re.IGNORECASE) for line in lines)


def at_boot(node: Node, policy: Policy) -> Finding:
    if not slurm.is_compute(node) or not driver_files.module(node, node.kernel):
        return ORDER.skipped("this system lacks slurmd or the NVIDIA driver")
    conf = slurm_gres.gres_conf(node)
    listed = [path for path in conf.files if path.startswith("/dev/nvidia")] if conf else []
    if not listed:
        return ORDER.skipped("there is no gres.conf that names a GPU's device file")
    if gpu_devices.made_at_boot(node, listed[0]) or _site_has_ordered_it(node):
        return ORDER.ok("the boot makes the device files of gres.conf")
    seen = f"nothing makes {first_few(listed, _NAMED)} of gres.conf at boot, without which slurmd cannot start"
    return ORDER.fault(seen, remedy=_remedy(node))


def order(node: Node, policy: Policy) -> Finding:
    reason = gres.why_no_slurmd(node) or nvidia.why_no_gpus(node)
    if reason or nvidia.driver_version(node) is None:
        return ORDER.skipped(reason or nvidia.NOT_LOADED)
    if gres.gres(node, policy).status.broken:
        return ORDER.skipped(f"no order would help; see {gres.GRES.id}")
    errors = _gave_up(node)
    if errors:
        return _has_to_look_again(node, "start", "slurmd gave up before the GPUs' device files existed", errors)
    conf = slurm_gres.gres_conf(node)
    listed = [path for path in conf.files if path.startswith("/dev/nvidia")] if conf else []
    if not conf or not (listed or conf.autodetect):
        return ORDER.skipped("gres.conf names no NVIDIA GPU")
    missing = gres.missing_files(node)
    if missing:
        seen = f"nothing has made {first_few(missing, _NAMED)} of gres.conf, without which slurmd cannot start"
        return ORDER.fault(seen, remedy=_remedy(node))
    # Under AutoDetect slurmd may have made the files itself, so there their age proves nothing without Slurm's word.
    younger = [path for path in listed or gpu_devices.of_gpus(node) if _is_younger_than_slurmd(node, path)]
    rejection = _rejection(node, policy) if younger else None
    if rejection:
        seen = "slurmd looked for its GPUs before they were there, so Slurm rejects the node"
        return _has_to_look_again(node, "restart", seen, [f"{rejection.name}: {rejection.reason}"])
    if listed and not gpu_devices.has_boot_unit(node):
        if younger:
            seen = f"slurmd started before {first_few(younger, _NAMED)} existed; it waits only 20 s for that"
            return ORDER.warn(seen, remedy=_remedy(node))
        late = gpu_devices.made_by_chance(node, listed)
        if late and not _site_has_ordered_it(node):
            seen = f"{first_few(late, _NAMED)} of gres.conf came long after the boot; after the next slurmd would fail"
            return ORDER.warn(seen, remedy=_remedy(node))
    return ORDER.ok("slurmd has not missed a device file")
