"""Whether the adapters that sysfs shows are within a job's reach. Sysfs is the host's; /dev and libraries are not."""

from __future__ import annotations

from collections.abc import Iterable

from ...finding import Check, Finding, Judge, Remedy, Scope
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import job, nccl_env, rdma, verbs
from .. import job_remedies as remedies

DEVICES = Check(
    "rdma.job_devices",
    "This job can open an RDMA adapter",
    "Only in a container or a job step. Compares /dev/infiniband with the adapters in sysfs, which shows the host's "
    "whether or not the job was given them. A job that was given some of them passes.",
    scope=Scope.JOB,
)
LIBRARY = Check(
    "rdma.job_library",
    "This job has libibverbs and the adapter's provider",
    "Only in a container or a job step. NCCL loads libibverbs from the image, so the host's packages do not help. "
    "The library is loaded in a child process, and must list the adapters that the job can open.",
    scope=Scope.JOB,
)


def _why_not(node: Node, policy: Policy) -> str | None:
    demand, chosen = rdma.demand(node, policy), nccl_env.verbs_turned_off(node)
    if policy.rdma_required is False:
        return "rdma_required is false"
    if not (demand.adapters or demand.certain):
        return "sysfs shows no RDMA adapter that is meant for jobs"
    return f"this job has chosen TCP with {chosen}" if chosen and policy.rdma_required is not True else None


def _broken(check: Check, demand: rdma.Demand, what: str, evidence: Iterable[str], remedy: Remedy) -> Finding:
    if demand.certain:
        hint = "if the job stays on one node, `-e rdma_required=false` says so"
        return check.fault(f"{what}, so NCCL falls back to TCP", (*evidence, hint), remedy)
    return check.warn(f"{what}, which matters only if it is meant to use RoCE", evidence, remedy)


def _files(node: Node, demand: rdma.Demand) -> tuple[list[verbs.DeviceFile], list[verbs.DeviceFile]]:
    """Those that the job may open, and the rest."""
    names = {name for each in demand.adapters for name in each.names}
    files = [file for file in verbs.device_files(node) if file.adapter in names]
    usable = [file for file in files if job.may_open(node, file.path)]
    return usable, [file for file in files if file not in usable]


def devices(node: Node, policy: Policy) -> Finding:
    obstacle, demand = _why_not(node, policy), rdma.demand(node, policy)
    if obstacle:
        return DEVICES.skipped(obstacle)
    usable, closed = _files(node, demand)
    evidence = [
        f"{file.path} ({file.adapter}) {'is missing' if file.mode is None else 'may not be opened'}" for file in closed
    ]
    if usable:
        return DEVICES.ok(f"this job can open {distinct(file.adapter for file in usable)}", evidence)
    if closed:
        what = f"this job cannot open {distinct(file.adapter for file in closed)}"
        return _broken(DEVICES, demand, what, evidence, remedies.rdma_devices(node))
    advice = remedies.on_host("rdma")
    if demand.adapters and job.is_engine_container(node):
        advice += ". If that passes, the adapters belong to the host's network namespace: share it, or ask for one"
    on_bus = [f"on the bus: {distinct(demand.adapters)}"] if demand.adapters else []
    return _broken(DEVICES, demand, "the kernel offers this job no RDMA device", on_bus, Remedy(advice))


def library(node: Node, policy: Policy) -> Finding:
    obstacle, demand = _why_not(node, policy), rdma.demand(node, policy)
    if obstacle:
        return LIBRARY.skipped(obstacle)
    loaded, remedy = verbs.library(node), remedies.verbs_libraries(node)
    if any(each.provider == "efa" for each in demand.adapters):
        remedy = Remedy(
            "Run the EFA installer with --skip-kmod in the image: it brings libfabric and NCCL's plugin too"
        )
    if not loaded.path:
        return _broken(LIBRARY, demand, "libibverbs does not load in this job", [loaded.error], remedy)
    usable = [file.adapter for file in _files(node, demand)[0]]
    # Without any device, the providers are still judged, so that one rebuild of the image is enough.
    due = [each for each in demand.adapters if not usable or set(each.names) & set(usable)]
    unlisted = sorted({each.provider for each in due if each.provider and not set(each.names) & set(loaded.devices)})
    problems = [f"the {name} provider {it}" for name in unlisted for it in [verbs.provider_problem(node, name)] if it]
    if problems:
        what = f"libibverbs loads in this job, but {' and '.join(problems)}"
        return _broken(LIBRARY, demand, what, [loaded.path, *loaded.warnings[:5]], remedy)
    hidden = [name for name in usable if name not in loaded.devices]
    if hidden:
        newer = Remedy("`IBV_SHOW_WARNINGS=1 ibv_devices` says more. Use an rdma-core that knows the adapter")
        what = f"this job's libibverbs does not list {distinct(hidden)}"
        return _broken(LIBRARY, demand, what, [loaded.path, *loaded.warnings[:5]], newer)
    return LIBRARY.ok(f"libibverbs lists {distinct(usable)}" if usable else "libibverbs loads", [loaded.path])


CHECKS: dict[Check, Judge] = {DEVICES: devices, LIBRARY: library}
