"""Whether the GID that NCCL would send from leads to other nodes, on every RoCE port."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...finding import Check, Finding, Judge, Remedy
from ...formats import nccl_conf
from ...formats.package_version import dotted
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import hardware, host, nccl_env, rdma
from ..nccl import read as nccl
from . import gids, roce, selection

GID_INDEX = Check(
    "network.gid_index",
    "NCCL would use a routable RoCE v2 GID on every port",
    "NCCL_IB_GID_INDEX names one slot for all ports, and slots move when addresses come and go. An empty one fails in "
    "ibv_modify_qp; a link-local or RoCE v1 one times out beyond the first router. NCCL 2.21 and later choose by "
    "themselves, and earlier ones take slot 0.",
    in_job=True,
    breaks_most_jobs=True,
)
VARIABLE = "NCCL_IB_GID_INDEX"
_CHOOSES_FROM = (2, 21)
#: With one of these the site steers NCCL's own choice, which `gids.candidates` does not follow.
_STEERING = ("NCCL_IB_ADDR_RANGE", "NCCL_IB_ROCE_VERSION_NUM")


def _releases(node: Node, policy: Policy) -> list[tuple[int, ...]]:
    """Those that jobs are known to get, now or once the pin is met."""
    builds = [nccl.pin(policy), *(copy.build for copy in nccl.copies(node, policy).used)]
    return [build.release for build in builds if build]


def _too_old(node: Node, policy: Policy) -> str:
    return distinct(dotted(release) for release in _releases(node, policy) if release < _CHOOSES_FROM)


def _steering(node: Node) -> str:
    return distinct(name for name in _STEERING if nccl_env.setting(node, name))


def _right_index(node: Node, ports: list[rdma.Port]) -> str | None:
    """The setting for a slot that is routable, and of one kind, on every port."""
    tables = [{(gid.address.version, gid.slot) for gid in gids.routable(node, port)} for port in ports]
    common = set.intersection(*tables)
    return f"{VARIABLE}={min(common)[1]}" if common else None


def _give_addresses(ports: list[rdma.Port]) -> Remedy:
    return Remedy(
        f"Give the interface of {selection.names(ports)} an IP address, or leave it out with NCCL_IB_HCA if it is "
        "not on the fabric"
    )


def _reasons_to_keep_an_index(node: Node, policy: Policy, ports: list[rdma.Port]) -> Iterator[str]:
    """Why NCCL might not find the right GID alone."""
    if _too_old(node, policy):
        yield f"NCCL {_too_old(node, policy)} cannot choose a GID by itself"
    if _steering(node):
        yield f"{_steering(node)} would steer NCCL's own choice"
    choices = [len(list(gids.candidates(node, port))) for port in ports]
    if min(choices) == 0:
        yield "NCCL looks only at addresses of NCCL_IB_ADDR_FAMILY, by default IPv4"
    if max(choices) > 1:
        yield "a port has several addresses, and NCCL would take the first unless NCCL_IB_ADDR_RANGE says which"


def _remedy(node: Node, policy: Policy, ports: list[rdma.Port], index: nccl_env.Setting) -> Remedy:
    bare = [port for port in ports if not any(gids.routable(node, port))]
    if bare:
        return _give_addresses(bare)
    in_policy = policy.nccl_settings.get(VARIABLE) is not None
    where = "nccl_settings" if in_policy else index.path or "the job's environment"
    right = _right_index(node, ports)
    reasons = "; ".join(_reasons_to_keep_an_index(node, policy, ports))
    if reasons:
        step = f"Set {right} in {where}" if right else "Give each port the same kinds of address, in the same order"
        return Remedy(f"{step}. Unsetting {VARIABLE} may not do: {reasons}")
    if in_policy:
        return Remedy(f"Set {VARIABLE} to null in nccl_settings: NCCL 2.21 and later choose a GID for each port")
    drop = f"Remove {VARIABLE} from {where}: NCCL 2.21 and later choose a GID for each port"
    if not _releases(node, policy):
        return Remedy(f"{drop}. If jobs bring an older one, set {right}" if right else drop)
    if index.path != nccl_conf.PATH or host.in_job(node):
        return Remedy(drop)
    return Remedy(drop, role="network", paths=[nccl_conf.PATH])


def _described(found: Mapping[rdma.Port, gids.Gid | None], otherwise: str) -> list[str]:
    return [f"{port.adapter} port {port.number}: {gid or otherwise}" for port, gid in found.items()]


def _empty_slot(node: Node, policy: Policy, empty: list[rdma.Port], finding: Finding) -> Finding:
    """Grade the warning. A login node often shares the compute nodes' file, and runs no NCCL itself."""
    if not hardware.gpus(node) and not host.in_job(node):
        return finding
    # An adapter that nobody has named may be a spare, which most jobs never get.
    surely_used = empty == selection.roce(node) or any(selection.is_named(node, port) for port in empty)
    fault = GID_INDEX.fault(finding.summary, finding.evidence, finding.remedy)
    return replace(fault, spares_most_jobs=not (surely_used and rdma.demand(node, policy).certain))


def _fixed(node: Node, policy: Policy, ports: list[rdma.Port], index: nccl_env.Setting, slot: int) -> Finding:
    found = {port: gids.at(node, port, slot) for port in ports}
    evidence = [str(index), *_described(found, f"GID {slot} is empty")]
    empty = [port for port, gid in found.items() if gid is None]
    unrouted = {port: gid.kind for port, gid in found.items() if gid and not gid.routable}
    kinds = sorted({gid.kind for gid in found.values() if gid})
    if empty:
        what = f"an empty GID on {selection.names(empty)}, so NCCL cannot connect there"
    elif unrouted:
        what = f"a GID that is not routed ({distinct(unrouted.values())}) on {selection.names(unrouted)}"
    elif len(kinds) > 1:
        what = f"GIDs that cannot reach each other: {' and '.join(kinds)}"
    else:
        return GID_INDEX.ok(f"GID {slot} is {kinds[0]} on every port", evidence)
    finding = GID_INDEX.warn(f"{VARIABLE} selects {what}", evidence, _remedy(node, policy, ports, index))
    return _empty_slot(node, policy, empty, finding) if empty else finding


def _left_to_nccl(node: Node, policy: Policy, ports: list[rdma.Port]) -> Finding:
    if _steering(node):
        return GID_INDEX.skipped(f"{_steering(node)} steers NCCL's choice")
    bare = [port for port in ports if not any(gids.routable(node, port))]
    if len(bare) > len(ports) / 2:
        # So it is on one flat segment, and where only the pods have addresses on the fabric.
        return GID_INDEX.skipped("most RoCE ports have no IP address here")
    found = {port: next(gids.candidates(node, port), None) for port in ports}
    evidence = [f"{VARIABLE} is not set", *_described(found, "NCCL finds no routable GID")]
    lost = [port for port, gid in found.items() if gid is None]
    if bare:
        what = f"{selection.names(bare)} has no routable GID, unlike the other RoCE ports"
        return GID_INDEX.warn(what, evidence, _give_addresses(bare))
    if lost:
        what = f"NCCL would fall back to the link-local GID 0 on {selection.names(lost)}"
        advice = "Give each port an address of one family, and name that in NCCL_IB_ADDR_FAMILY: AF_INET or AF_INET6"
        return GID_INDEX.warn(what, evidence, Remedy(advice))
    if _too_old(node, policy):
        right = _right_index(node, ports)
        advice = "Move to NCCL 2.21 or later" + (f", or set {right}" if right else "")
        what = f"NCCL {_too_old(node, policy)} would use the link-local GID 0, which is not routed"
        return GID_INDEX.warn(what, evidence, Remedy(advice))
    return GID_INDEX.ok("NCCL 2.21 and later find a routable GID on every port", evidence)


def gid_index(node: Node, policy: Policy) -> Finding:
    used = roce.in_use(node, policy)
    ports = [port for port in used if gids.has_table(node, port)]
    if not ports:
        return GID_INDEX.skipped("the ports show no RoCE GIDs" if used else roce.NOT_IN_USE)
    index, slot = nccl_env.setting(node, VARIABLE), gids.fixed_slot(node)
    if index is None or slot is None:
        return _left_to_nccl(node, policy, ports)
    return _fixed(node, policy, ports, index, slot)


CHECKS: dict[Check, Judge] = {GID_INDEX: gid_index}
