"""The checks of what each GPU says about its NVLink fabric, wherever the switches are."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import nvidia, systemd
from . import board
from . import read as fabric_manager

FABRIC = Check(
    "fabric_manager.fabric",
    "Every GPU has joined the fabric",
    "A running service does not prove that the links are up. From Hopper on, nvidia-smi gives each GPU's fabric "
    "state, which must be `Completed` with the status `Success`. Where FABRIC_MODE partitions the fabric, a GPU "
    "rightly stays `In Progress` until a partition with it is activated.",
    breaks_most_jobs=True,
)
HEALTH = Check(
    "fabric_manager.health",
    "No GPU reports a degraded NVLink fabric",
    "A GPU that has joined can still lose routes or bandwidth, as when a switch or a cable fails. Recent drivers sum "
    "that up for each GPU: `Unhealthy` is a fault, and `Limited Capacity` a warning.",
    breaks_most_jobs=True,
)
CLIQUE = Check(
    "fabric_manager.clique",
    "The GPUs of a tray are in one NVLink clique",
    "Only on multi-node NVLink, such as GB200. GPUs reach one another over NVLink only if they have the same cluster "
    "UUID and clique id, so a job that spans two cliques falls back to slower paths.",
)
_ON_THE_SWITCHES = "the log of Fabric Manager on the rack's NVLink switch trays"


def _outside(node: Node) -> list[nvidia.Gpu]:
    unjoined = [gpu for gpu in board.fabric_gpus(node) if not board.has_joined(gpu)]
    if unjoined and board.needs_manager(node) and fabric_manager.partitioned(node):
        return [gpu for gpu in unjoined if gpu.fabric_state != "In Progress"]
    return unjoined


def _log(node: Node) -> str:
    if board.in_domain(node):
        return _ON_THE_SWITCHES
    if not board.needs_manager(node):
        return "the log of Fabric Manager on the host or service VM that has the NVSwitches"
    return f"{nvidia.OPERATOR_ROOT if nvidia.from_operator(node) else ''}/var/log/fabricmanager.log"


def _rejoining(node: Node) -> Remedy:
    if board.needs_manager(node) and not nvidia.from_operator(node):
        reset = "stop Fabric Manager, reset the GPUs with `nvidia-smi -r` and start it again, or reboot"
        return Remedy(f"Read {_log(node)}. Then drain the node, {reset}")
    return Remedy(f"Read {_log(node)}. If that is healthy, drain this node and reboot it")


def fabric(node: Node, policy: Policy) -> Finding:
    if board.needs_manager(node) and not fabric_manager.running(node):
        return FABRIC.skipped("Fabric Manager is not running")
    report = nvidia.smi(node)
    if report is None:
        return FABRIC.skipped("nvidia-smi is not installed")
    if not report.gpus:
        return FABRIC.skipped("nvidia-smi lists no GPU; see driver.responds")
    if not board.fabric_gpus(node):
        return FABRIC.skipped("these GPUs do not report a fabric state")
    if all(map(board.has_joined, board.fabric_gpus(node))):
        return FABRIC.ok("every GPU has joined the fabric")
    evidence = [f"{gpu.address}: {gpu.fabric_state}, {gpu.fabric_status or 'no status'}" for gpu in _outside(node)]
    if not evidence:
        summary = "the fabric is partitioned, and each GPU has joined it or waits for its partition"
        return FABRIC.ok(summary, [str(fabric_manager.partitioned(node))])
    if fabric_manager.has_just_started(node, systemd.service(node, fabric_manager.UNIT)):
        return FABRIC.warn("Fabric Manager has just started, and not every GPU has joined the fabric yet", evidence)
    summary = "not every GPU has joined the NVLink fabric; CUDA does not start on those that have not"
    return FABRIC.fault(summary, evidence, _rejoining(node))


def health(node: Node, policy: Policy) -> Finding:
    """A GPU outside the fabric is left to `fabric`, which knows when that is meant."""
    gpus = [gpu for gpu in board.fabric_gpus(node) if board.has_joined(gpu) and gpu.fabric_health]
    if not gpus:
        return HEALTH.skipped("no GPU in the fabric reports its health")
    unhealthy = [gpu for gpu in gpus if gpu.fabric_health.lower() == "unhealthy"]
    limited = [gpu for gpu in gpus if gpu.fabric_health.lower().startswith("limited")]
    if not unhealthy and not limited:
        return HEALTH.ok("no GPU reports a degraded fabric")
    evidence = [f"{gpu.address}: {gpu.fabric_health}" for gpu in (*unhealthy, *limited)]
    remedy = Remedy(f"See which part fails under Fabric, Health in `nvidia-smi -q`, and read {_log(node)}")
    if unhealthy:
        summary = f"the NVLink fabric is unhealthy for {len(unhealthy)} of {len(gpus)} GPUs, so their traffic can fail"
        return HEALTH.fault(summary, evidence, remedy)
    summary = f"the NVLink fabric is degraded for {len(limited)} of {len(gpus)} GPUs, which slows every collective"
    return HEALTH.warn(summary, evidence, remedy)


def clique(node: Node, policy: Policy) -> Finding:
    if not board.in_domain(node):
        return CLIQUE.skipped(board.NO_DOMAIN)
    gpus = [gpu for gpu in board.fabric_gpus(node) if board.has_joined(gpu) and gpu.fabric_clique]
    cliques = {(gpu.fabric_cluster, gpu.fabric_clique) for gpu in gpus}
    if not cliques:
        return CLIQUE.skipped("no GPU in the fabric reports its clique")
    if len(cliques) == 1:
        return CLIQUE.ok(f"the GPUs are in clique {gpus[0].fabric_clique}")
    return CLIQUE.fault(
        f"the GPUs are in {len(cliques)} NVLink cliques, and do not reach those of another over NVLink",
        (f"{gpu.address}: clique {gpu.fabric_clique} of cluster {gpu.fabric_cluster or 'unknown'}" for gpu in gpus),
        Remedy(
            f"Read {_ON_THE_SWITCHES}, and put the tray's GPUs into one NVLink partition there. "
            "If they are split on purpose, waive this finding"
        ),
    )


CHECKS: dict[Check, Judge] = {FABRIC: fabric, HEALTH: health, CLIQUE: clique}
