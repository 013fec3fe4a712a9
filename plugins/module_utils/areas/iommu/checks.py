"""The iommu area's checks of the host."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...disruption import REBOOT
from ...finding import Check, Finding, Judge, Remedy
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import boot, hardware, reboot
from . import acs, grub_defaults, iommu_arguments, peer_access
from . import read as iommu
from .iommu_arguments import OFF, PASSTHROUGH

MODE = Check(
    "iommu.mode",
    "The IOMMU does not translate the addresses of GPUs and adapters",
    "With translation on, copies from one PCIe device to another can vanish without an error, so the first collective "
    "hangs. Each GPU's and adapter's iommu_group/type decides: `identity` or no group is right, `DMA` and `DMA-FQ` are "
    "not. `auto` asks this of x86 bare metal with a GPU and an RDMA adapter, or two GPUs between which the driver "
    "offers peer access. An explicit iommu_mode holds on any x86 node; without such devices all PCI devices are "
    "judged. The finding is pending while the next boot entry has the arguments and the running kernel does not.",
    breaks_most_jobs=True,
)
NEXT_BOOT = Check(
    "iommu.next_boot",
    "The next boot keeps the IOMMU arguments that the node relies on",
    "An argument that was typed at the boot menu, or that a later file overrides, is gone after the next reboot, and "
    "the hang returns. The running command line is compared with the entry that the boot loader starts next.",
)
ARGUMENTS = Check(
    "iommu.arguments",
    "The kernel's IOMMU arguments agree, and it knows them all",
    "Guides spread arguments that the kernel ignores, such as amd_iommu=on and intel_iommu=pt, and of two that "
    "contradict each other only one counts. Either way /proc/cmdline promises something that is not so.",
)
_TOPIC = "iommu"


def why_exempt(node: Node, policy: Policy) -> str | None:
    if policy.iommu_mode == "ignore":
        return "iommu_mode is ignore"
    return iommu.why_not_advised(node, policy) if policy.iommu_mode == "auto" else None


def wanted_mode(policy: Policy) -> str:
    return OFF if policy.iommu_mode == OFF else PASSTHROUGH


def asks_enough(node: Node, policy: Policy, words: Sequence[str]) -> bool:
    """Whether a command line asks for what the policy does. `auto` is content with either way of not translating."""
    asked = iommu_arguments.asked(words, iommu.driver(node))
    return asked == wanted_mode(policy) or (asked == OFF and policy.iommu_mode == "auto")


def _running(node: Node) -> str:
    given = " ".join(map(str, iommu_arguments.relevant(boot.running_arguments(node))))
    return f"/proc/cmdline has {given or 'no IOMMU argument'}"


def setting_arguments(node: Node, wanted: str, activation: Sequence[str]) -> Remedy:
    """Edit the boot entries, or say where a person must."""
    change = iommu_arguments.change_to(wanted, iommu.driver(node))
    text = f"Boot with {' '.join(change.present)}, and without {', '.join(change.absent)}"
    try:
        refusal, loader = boot.why_not_editable(node), boot.loader(node)
        if refusal or loader is None:
            return Remedy(f"{text}. {refusal}")
        paths = boot.files_to_edit(node, loader, _TOPIC)
        if loader.kind == boot.GRUB:
            paths += grub_defaults.overridden_drop_ins(node, _TOPIC)
    except CannotLook:
        paths = []  # The repair runs as root, and looks for itself.
    params = {"topic": _TOPIC, "present": change.present, "absent": change.absent}
    return Remedy(text, role="iommu", activation=activation, paths=paths, params=params)


def _after_reboot(node: Node, policy: Policy, seen: str, evidence: list[str]) -> Finding | None:
    """The finding for a node whose next boot entry is already right."""
    loader = None if boot.from_network(node) else boot.loader(node)
    entry = loader.default if loader else None
    if loader is None or entry is None or not asks_enough(node, policy, entry.arguments):
        return None
    if boot.predates_boot(node, loader, entry):
        return MODE.fault(
            f"{seen}; the setting did not take, because the node booted without the arguments in its boot entry",
            [*evidence, str(entry)],
            Remedy("Another reboot would not help. Find what really starts the kernel, and set the arguments there"),
        )
    return MODE.pending(
        f"{seen}; the boot entry is repaired and waits for a reboot",
        [*evidence, str(entry), *(f"no reboot while {each}" for each in reboot.obstacles(node))],
        Remedy("Reboot the node", role="iommu", activation=[REBOOT]),
    )


def refusing_off(lost: Sequence[str]) -> Remedy:
    return Remedy(f"Turning the IOMMU off is refused: it would lose {' and '.join(lost)}. Use `passthrough` here")


def _unmet(node: Node, policy: Policy, seen: str, evidence: list[str], harmful: bool = True) -> Finding:
    wanted, evidence = wanted_mode(policy), [*evidence, _running(node)]
    lost = iommu.lost_when_off(node) if wanted == OFF else []
    if lost:
        return MODE.fault(seen, evidence, refusing_off(lost))
    if asks_enough(node, policy, boot.running_arguments(node)):
        return MODE.fault(
            f"{seen}; the kernel booted with the right arguments, but the setting did not take",
            evidence,
            Remedy(
                "Another reboot would not help. See `dmesg | grep -i iommu`: firmware DMA protection, memory "
                "encryption or a write to iommu_group/type can override the arguments"
            ),
        )
    try:
        configured = _after_reboot(node, policy, seen, evidence)
    except CannotLook as error:
        configured, evidence = None, [*evidence, f"a repair may be waiting for a reboot: {error}"]
    return configured or (MODE.fault if harmful else MODE.warn)(
        seen, evidence, setting_arguments(node, wanted, [REBOOT])
    )


def _translating(node: Node, policy: Policy, whom: str, evidence: list[str]) -> Finding:
    """Passthrough gives up the guard against stray DMA, so `auto` asks for it only where there are peer copies."""
    seen = f"the IOMMU translates addresses for {whom}"
    has_peers = policy.iommu_mode != "auto" or peer_access.offered(node, policy)
    if has_peers is False:
        return MODE.ok(f"{seen}, which does no harm: {peer_access.NONE_OFFERED}", evidence)
    if has_peers is None and peer_access.only_geforce(node):
        return MODE.warn(
            f"{seen}; peer copies could hang, but few GeForce cards make any",
            evidence,
            Remedy("If `nvidia-smi topo -p2p r` shows OK for a pair, repair with iommu_mode set to `passthrough`"),
        )
    return _unmet(node, policy, f"{seen}, so peer copies can hang", evidence)


def mode(node: Node, policy: Policy) -> Finding:
    """The command line does not prove the state, so the groups decide."""
    exemption = why_exempt(node, policy)
    if exemption:
        return MODE.skipped(exemption)
    endpoints = iommu.endpoints(node)
    domains = {device: iommu.domain(node, device) for device in endpoints or hardware.pci_devices(node)}
    if not domains:
        return MODE.skipped("no PCI device")
    whom = "GPUs and adapters" if endpoints else "PCI devices"
    served = {f"{device.path}/iommu_group/type {kind}": kind for device, kind in domains.items() if kind}
    translated = [line for line, kind in served.items() if kind in iommu.TRANSLATING]
    if served and policy.iommu_mode == OFF:
        return _unmet(node, policy, f"the IOMMU is on for {whom}, and iommu_mode is off", list(served))
    if translated:
        return _translating(node, policy, whom, translated)
    odd = [line for line, kind in served.items() if kind != iommu.IDENTITY]
    if odd:
        return MODE.unknown("the kernel does not say whether an IOMMU group translates addresses", odd)
    if served:
        return MODE.ok(f"the IOMMU passes the addresses of {whom} through", served)
    turned_off = iommu_arguments.asked(boot.running_arguments(node), iommu.driver(node)) == OFF
    if turned_off and policy.iommu_mode == PASSTHROUGH:
        seen = "an argument turns the IOMMU off, which suits jobs, but iommu_mode is passthrough"
        return _unmet(node, policy, seen, [], harmful=False)
    return MODE.ok(f"the IOMMU is off for {whom}")


def next_boot(node: Node, policy: Policy) -> Finding:
    exemption = why_exempt(node, policy)
    if exemption:
        return NEXT_BOOT.skipped(exemption)
    if not asks_enough(node, policy, boot.running_arguments(node)):
        return NEXT_BOOT.skipped("the running kernel has no IOMMU argument to keep")
    loader = None if boot.from_network(node) else boot.loader(node)
    if loader is None or loader.default is None:
        return NEXT_BOOT.skipped("no boot entry on this node says what the next boot gets")
    if asks_enough(node, policy, loader.default.arguments):
        return NEXT_BOOT.ok("the next boot keeps the IOMMU arguments", [str(loader.default)])
    return NEXT_BOOT.warn(
        "the next boot drops the IOMMU arguments that the running kernel has, so jobs may hang after it",
        [_running(node), str(loader.default)],
        setting_arguments(
            node, iommu_arguments.asked(boot.running_arguments(node), iommu.driver(node)) or PASSTHROUGH, []
        ),
    )


def arguments(node: Node, policy: Policy) -> Finding:
    exemption = why_exempt(node, policy)
    if exemption:
        return ARGUMENTS.skipped(exemption)
    words = boot.running_arguments(node)
    problems = iommu_arguments.conflicts(words) + iommu_arguments.ignored(words)
    if not problems:
        return ARGUMENTS.ok("no IOMMU argument is ignored or contradicted")
    remedy = Remedy("Remove the arguments that have no effect from the boot loader's settings")
    return ARGUMENTS.warn("; ".join(problems), [_running(node)], remedy)


def skip(node: Node, policy: Policy) -> str | None:
    if node.arch == "x86_64":
        return None
    return f"{node.arch} is not x86; Arm systems such as Grace need the IOMMU and ACS as their maker set them"


def facts(node: Node, policy: Policy) -> Mapping[str, str]:
    domains = {iommu.domain(node, gpu) or OFF for gpu in hardware.gpus(node)}
    return {"iommu": ",".join(sorted(domains))} if domains else {}


CHECKS: dict[Check, Judge] = {MODE: mode, NEXT_BOOT: next_boot, ARGUMENTS: arguments, acs.ACS: acs.redirection}
