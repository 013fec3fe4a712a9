"""The GPUs that Slurm expects of the node, against gres.conf and against what the node has."""

from __future__ import annotations

from dataclasses import replace

from ...finding import Check, Finding, Remedy
from ...formats import regex
from ...formats.slurm_conf import Record
from ...formats.text import count, first_few
from ...node import Node
from ...policy import Policy
from ...system import gpu_devices, hardware, nvidia, slurm, slurm_gres, slurm_inputs, systemd
from ...system.slurm_gres import Expected, GresConf

GRES = Check(
    "slurmd.gres",
    "The node has the GPUs that its Gres= states, and gres.conf lists them",
    "Slurm counts GPUs only when slurmd starts, and then rejects a node that has too few. The check reads Gres= and "
    "gres.conf from the node's own files, and compares them with each other, with the device files and with the GPUs "
    "and MIG slices that are there. It does not ask slurmctld. No repair lowers a count.",
    breaks_most_jobs=True,
)
_MIG = "/proc/driver/nvidia/capabilities"
_MIG_TYPE = regex.lazy(r"[0-9]g\.[0-9]+gb")
_NVIDIA_DETECTORS = ("nvml", "nvidia")
_AMD, _ACCELERATOR, _HEADLESS_DISPLAY = 0x1002, 0x1200, 0x0380
_SHOWN = ("nodename", "name", "type", "file", "files", "multiplefiles", "count")
_NAMED = 4
_CREATE_SLICES = "Create the missing slices with `nvidia-smi mig -cgi PROFILES -C`, and again at every boot"
_FIND_GPUS = (
    "Look for the missing GPUs in the kernel log and the BMC, and power-cycle or service the node. Correct Gres= only "
    "if the node never had that many"
)


def then_resume(node: Node) -> str:
    """Slurm keeps its drain after the cause has gone, and a drain that is not ours is not ours to lift."""
    return f"If Slurm has drained the node, run `scontrol update NodeName={slurm_gres.node_name(node)} State=RESUME`"


def _correct(node: Node, advice: str) -> Remedy:
    config = slurm.config(node)
    where = " on the controller, whose files this node only copies" if config and config.cached else ""
    return Remedy(f"{advice}{where}. Then restart slurmd. {then_resume(node)}")


def _shown(lines: list[Record]) -> list[str]:
    return [f"{line.place} {' '.join(line.words[key] for key in _SHOWN if key in line.words)}" for line in lines[:8]]


def _is_other_gpu(device: hardware.Device) -> bool:
    """A BMC's VGA controller is none."""
    return device.kind in (_ACCELERATOR, _HEADLESS_DISPLAY) or (device.vendor, device.kind) == (_AMD, nvidia.VGA)


def _means_nvidia(node: Node, conf: GresConf) -> bool:
    """`gpu` is also Slurm's word for AMD's and Intel's, and test clusters list any file."""
    files = [path for line in conf.gpu_lines for path in slurm_gres.files_of(line)]
    if files:
        return all(path.startswith("/dev/nvidia") for path in files)
    if any("countonly" in line.get("flags").lower() for line in conf.gpu_lines):
        return False
    if conf.autodetect in ("rsmi", "oneapi", "nrt"):
        return False
    has_others = any(map(_is_other_gpu, hardware.pci_devices(node)))
    return conf.autodetect in _NVIDIA_DETECTORS or bool(hardware.gpus(node)) or not has_others


def _slices(node: Node) -> list[int]:
    """For each GPU that has MIG instances, how many. Slurm takes each for a GPU."""
    counts = (
        sum(max(1, len(node.glob(f"{instance}/ci*"))) for instance in node.glob(f"{gpu}/mig/gi*"))
        for gpu in node.glob(f"{_MIG}/gpu*")
    )
    return list(filter(None, counts))


def _wants_slices(expected: Expected, conf: GresConf) -> bool:
    return any(map(_MIG_TYPE.search, expected.gpus)) or any(line.get("multiplefiles") for line in conf.gpu_lines)


def _shortage(node: Node, expected: Expected, conf: GresConf) -> Finding | None:
    """The node itself has fewer than Slurm expects."""
    gpus = len(nvidia.host_gpus(node))
    if gpus >= expected.total or not _means_nvidia(node, conf):
        return None
    slices = _slices(node)
    present = gpus - len(slices) + sum(slices)
    if present >= expected.total:
        return None
    uses_mig = slices or _wants_slices(expected, conf) or any(it.mig == "Enabled" for it in nvidia.answering_gpus(node))
    if gpus and uses_mig and not node.exists(_MIG):
        return GRES.skipped("the driver does not show the MIG slices, so they cannot be counted")
    if gpus and uses_mig:
        has, advice = f"with {count(sum(slices), 'MIG slice')}", _CREATE_SLICES
    elif len(hardware.gpus(node)) >= expected.total:
        has, advice = "that it does not keep for virtual machines", "Unbind the others from VFIO"
    else:
        has, advice = "on its bus", _FIND_GPUS
    return GRES.fault(
        f"Slurm's Gres expects {count(expected.total, 'GPU')}, but the node has {count(gpus, 'GPU')} {has}",
        [expected.source, *_shown(conf.gpu_lines)],
        Remedy(f"{advice}. Then restart slurmd. {then_resume(node)}"),
    )


def missing_files(node: Node) -> list[str]:
    conf = slurm_gres.gres_conf(node)
    return gpu_devices.missing(node, conf.files) if conf else []


def lost_files(node: Node) -> list[str]:
    """The missing files of gres.conf that belong to no GPU of the driver's, so that nothing could make them."""
    missing = missing_files(node)
    can_be_made = gpu_devices.needed(node) if missing and nvidia.driver_version(node) else []
    return [path for path in missing if path not in can_be_made]


def _without_devices(node: Node, conf: GresConf) -> Finding | None:
    lost = lost_files(node)
    if not lost:
        return None
    if nvidia.host_gpus(node) and nvidia.driver_version(node) is None and lost[0].startswith("/dev/nvidia"):
        return GRES.skipped(f"{lost[0]} of gres.conf is missing, because {nvidia.NOT_LOADED}; see driver.loaded")
    evidence = _shown([line for line in conf.lines if set(lost) & set(slurm_gres.files_of(line))])
    evidence += [f"the driver's GPUs are {', '.join(gpu_devices.of_gpus(node)) or 'none'}"]
    is_slice = lost[0].startswith("/dev/nvidia-caps/")
    advice = "Create the MIG slices that it lists" if is_slice else "Bring the device back"
    seen = f"gres.conf lists {first_few(lost, _NAMED)}, which the node does not have, so slurmd cannot start"
    return GRES.fault(seen, evidence, _correct(node, f"{advice}, or if the name is wrong, correct it in {conf.path}"))


def _listed(conf: GresConf, kind: str) -> int:
    """A type in slurm.conf is met only by lines of that type, and none by any line."""
    return sum(slurm_gres.devices_of(line) for line in conf.gpu_lines if kind in ("", line.get("type").lower()))


def _too_few_listed(node: Node, expected: Expected, conf: GresConf) -> Finding | None:
    only_counts = bool(conf.gpu_lines) and not _listed(conf, "")
    if conf.autodetect or only_counts or not conf.exists:
        return None
    for kind, wanted in expected.gpus.items():
        if _listed(conf, kind) < wanted:
            what = f"{count(wanted, 'GPU')}{f' of type {kind}' if kind else ''}"
            return GRES.fault(
                f"Slurm's Gres expects {what}, but gres.conf lists {_listed(conf, kind)}, so Slurm rejects the node",
                [expected.source, *_shown(conf.gpu_lines)],
                _correct(node, f"List the node's {what} in {conf.path}"),
            )
    return None


def _undetectable(node: Node, expected: Expected, conf: GresConf) -> Finding | None:
    """What AutoDetect would not find, although the GPUs are there."""
    if conf.autodetect not in _NVIDIA_DETECTORS or _listed(conf, "") >= expected.total:
        return None
    plugin = f"gpu_{conf.autodetect}"
    if slurm_inputs.lacks_plugin(node, plugin):
        advice = f"Install a Slurm that has {plugin}.so, or list the GPUs with File= in {conf.path}"
        seen = f"gres.conf has AutoDetect={conf.autodetect}, but this Slurm has no such plugin and so finds no GPU"
        return GRES.fault(seen, [expected.source], _correct(node, advice))
    kinds = [kind for kind in expected.gpus if kind and not _MIG_TYPE.search(kind)]
    names = sorted({gpu.name.lower().replace(" ", "_") for gpu in nvidia.answering_gpus(node) if gpu.name})
    for kind in kinds:
        if names and not any(kind in name for name in names):
            seen = f"AutoDetect finds no GPU of type {kind}, since that is no part of {' or '.join(names)}"
            return GRES.warn(seen, [expected.source], _correct(node, "Make the type in Gres= a part of that name"))
    return None


def why_no_slurmd(node: Node) -> str | None:
    return None if slurm.slurmd_pid(node) or systemd.service(node, "slurmd").enabled else "slurmd is not enabled"


def gres(node: Node, policy: Policy) -> Finding:
    reason = why_no_slurmd(node)
    conf = None if reason else slurm_gres.gres_conf(node)
    if conf is None:
        return GRES.skipped(reason or "this node has no slurm.conf")
    expected = slurm_gres.expected(node)
    shortage = _shortage(node, expected, conf)
    if shortage:
        return shortage
    mismatch = _without_devices(node, conf)
    if expected.total:
        mismatch = mismatch or _too_few_listed(node, expected, conf) or _undetectable(node, expected, conf)
    if mismatch:
        # A slurmd that runs has read the files before they went wrong, or else Slurm has drained the node itself.
        return replace(mismatch, spares_most_jobs=True)
    if not expected.total:
        return GRES.skipped("Slurm expects no GPU of this node")
    return GRES.ok(f"nothing contradicts the {count(expected.total, 'GPU')} of Slurm's Gres", [expected.source])
