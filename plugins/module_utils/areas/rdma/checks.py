"""The software between a job and the host's adapters: modules, device files, libibverbs and its providers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...disruption import INSTALL
from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node
from ...policy import Policy
from ...system import hardware, host, kmod, packages, rdma, scheduler, verbs
from .common import DEVICE_MODE, declaring

ADAPTER = Check(
    "rdma.adapter",
    "The kernel has registered each RDMA adapter",
    "Compares the adapters on the PCI bus with /sys/class/infiniband. With its modules loaded, an adapter that is not "
    "registered has failed in its driver or firmware. With rdma_required=true, having no adapter is a fault.",
)
MODULES = Check(
    "rdma.modules",
    "The adapter's RDMA module and ib_uverbs are loaded",
    "mlx5_core alone gives only Ethernet: mlx5_ib registers the RDMA device, and ib_uverbs offers it to programs. "
    "A module that someone has blacklisted is named with the line that does it, and is not loaded.",
)
DEVICES = Check(
    "rdma.devices",
    "Ordinary users can open /dev/infiniband",
    "libibverbs hides an adapter whose /dev/infiniband/uverbsN is missing. If only root may open it, NCCL logs "
    "'Unable to open device'. Access through a group counts as a site's choice.",
)
LIBRARY = Check(
    "rdma.library",
    "libibverbs loads",
    "Loads the library in a child process, by the names that NCCL tries. Without it NCCL logs "
    "'Failed to open libibverbs.so[.1]' at INFO level and uses TCP.",
)
PROVIDER = Check(
    "rdma.provider",
    "The adapter's provider is installed",
    "libibverbs needs a provider for each kind of adapter, declared in /etc/libibverbs.d. Debian only recommends "
    "that package, so on a minimal install the library loads and NCCL logs 'NET/IB : No device found.'",
)
VERBS = Check(
    "rdma.verbs",
    "libibverbs lists each adapter",
    "Calls ibv_get_device_list as an ordinary user. When all else is in place and an adapter is still missing, "
    "the provider is too old for it or does not match the kernel.",
)

#: rdma-core loads the other RDMA modules at boot. It comes with the libraries, but its absence alone is no fault.
_PACKAGES = {
    host.DEBIAN: ["libibverbs1", "ibverbs-providers", "ibverbs-utils", "rdma-core"],
    host.REDHAT: ["libibverbs", "libibverbs-utils", "rdma-core"],
}
UVERBS = "ib_uverbs"
TOPIC = "rdma"


def broken(check: Check, demand: rdma.Demand, what: str, evidence: Iterable[str], remedy: Remedy) -> Finding:
    if demand.certain:
        return check.fault(f"{what}, so jobs lose RDMA and NCCL falls back to TCP", evidence, remedy)
    hint = f"repair it with --only {check.id} or rdma_required=true; rdma_required=false says it is plain Ethernet"
    return check.warn(f"{what}, which matters only if jobs are meant to use RoCE", (*evidence, hint), remedy)


def _unregistered(node: Node, demand: rdma.Demand) -> list[rdma.Adapter]:
    """Bonded ports share one RDMA device, so a function is not missed while its card has one."""
    registered = {each.card for each in rdma.adapters(node) if each.names}
    return [each for each in demand.adapters if each.card not in registered]


def modules_of(adapters: Iterable[rdma.Adapter]) -> list[str]:
    """mlx5_ib brings mlx5_core along, and so on."""
    return list(dict.fromkeys(each.driver.module for each in adapters if each.driver))


def _missing_modules(node: Node, demand: rdma.Demand) -> list[str]:
    needed = modules_of(_unregistered(node, demand)) + ([] if verbs.device_files(node) else [UVERBS])
    return [name for name in needed if name not in host.loaded_modules(node)]


def skip(node: Node, policy: Policy) -> str | None:
    demand = rdma.demand(node, policy)
    if demand.certain:
        return None
    if policy.rdma_required is False:
        return "rdma_required is false"
    if not demand.adapters:
        spare = "the RDMA devices here are plain Ethernet or belong to guests; set rdma_required=true if jobs use them"
        return spare if hardware.has_rdma(node) else "no RDMA adapter"
    ban = next(filter(None, (kmod.ban(node, name) for name in _missing_modules(node, demand))), None)
    return ban and f"the adapters serve as Ethernet, and RDMA is switched off by {ban}"


def adapter(node: Node, policy: Policy) -> Finding:
    demand = rdma.demand(node, policy)
    if not demand.adapters:
        advice = "Check that the adapter is seated, enabled in the firmware and not bound to vfio-pci"
        return ADAPTER.fault("rdma_required is true, but this node has no RDMA adapter", remedy=Remedy(advice))
    unloaded = _missing_modules(node, demand)
    waiting = _unregistered(node, demand)
    failed = [each for each in waiting if not each.driver or each.driver.module not in unloaded]
    if waiting and not failed:
        return ADAPTER.skipped(f"a module is missing; see {MODULES.id}")
    if not failed:
        return ADAPTER.ok(f"the kernel has registered {distinct(each for each in demand.adapters if each.names)}")
    drivers = {each.pci.address: each.pci.driver for each in failed if each.pci}
    evidence = [f"{address} is bound to {driver or 'no driver'}" for address, driver in drivers.items()]
    remedy = Remedy("Look for the driver's error with `dmesg | grep ADDRESS`, and at `devlink dev param show`")
    what = f"the kernel has no RDMA device for {distinct(failed)}, though the modules are loaded"
    # With its driver bound, it may have RoCE turned off or sit in a pod's network namespace.
    if all(drivers.values()) and any(each.names for each in demand.adapters):
        return ADAPTER.warn(f"{what}; jobs on the host cannot use it", evidence, remedy)
    return broken(ADAPTER, demand, what, evidence, remedy)


def modules(node: Node, policy: Policy) -> Finding:
    demand = rdma.demand(node, policy)
    if not demand.adapters:
        return MODULES.skipped("no RDMA adapter")
    missing = _missing_modules(node, demand)
    if not missing:
        return MODULES.ok("the RDMA modules are loaded")
    obstacles = [each for each in (kmod.loading(node, name).obstacle for name in missing) if each]
    if rdma.vendor_stack(node) == rdma.OPERATOR:
        remedy = Remedy(f"Restart the driver pod of {rdma.OPERATOR}, which loads these modules")
    elif obstacles:
        remedy = Remedy(f"Load {distinct(missing)} once this is put right: {'; '.join(obstacles)}")
    else:
        path = kmod.boot_file(TOPIC)
        params = {"names": missing, "topic": TOPIC}
        remedy = Remedy(f"Load {distinct(missing)}, and list it in {path}", "rdma", paths=[path], params=params)
    return broken(MODULES, demand, f"the kernel has not loaded {distinct(missing)}", obstacles, remedy)


def _device_files(node: Node, demand: rdma.Demand) -> list[verbs.DeviceFile]:
    names = {name for each in demand.adapters for name in each.names}
    return [file for file in verbs.device_files(node) if file.adapter in names]


def devices(node: Node, policy: Policy) -> Finding:
    demand = rdma.demand(node, policy)
    files = _device_files(node, demand)
    if not files:
        return DEVICES.skipped("the kernel offers no adapter to programs")
    bad = [file for file in files if file.problem]
    if not bad:
        return DEVICES.ok(f"users can open the device files of {distinct(file.adapter for file in files)}")
    rules = verbs.restricting_rules(node) if any(file.mode is not None for file in bad) else []
    if rules:
        remedy = Remedy('Give that udev rule MODE="0666", or a group of the users, and run `udevadm trigger`')
    elif host.is_container(node):
        remedy = Remedy("Pass /dev/infiniband into the container that is this node, open to all users")
    else:
        paths = [file.path for file in bad]
        text = f"Restore {distinct(paths)} as the kernel makes it, with mode {DEVICE_MODE}"
        remedy = Remedy(text, "rdma", paths=paths, params={"adapters": [file.adapter for file in bad]})
    evidence = [*(f"{file.path} {file.problem}" for file in bad), *rules]
    return broken(DEVICES, demand, f"users cannot open {distinct(file.adapter for file in bad)}", evidence, remedy)


def _providers(demand: rdma.Demand) -> list[str]:
    return sorted({each.provider for each in demand.adapters if each.provider})


def _supply(node: Node, providers: Sequence[str], undeclared: bool = False) -> Remedy:
    """Everything that user space lacks, in one go."""
    stack, wanted = rdma.vendor_stack(node), _PACKAGES.get(host.family(node) or "")
    if stack:
        return Remedy(f"Reinstall the RDMA libraries with {stack}. The distribution's packages must not go on top")
    if not wanted:
        return Remedy("Install libibverbs and its providers with this distribution's package manager")
    essential = [name for name in wanted if not name.endswith(("-utils", "-core"))]
    if len(packages.installed(node, *essential)) < len(essential):
        params = {"packages": wanted, "providers": list(providers)}
        text, masks = f"Install {distinct(wanted)}", rdma.naming_masks(node)
        if masks:
            text += f". First create an empty {distinct(masks)}, or the next boot renames the adapters"
        # The role writes a declaration that the packages do not bring back.
        declarations = [verbs.declaration(name) for name in providers if not verbs.is_declared(node, name)]
        return Remedy(text, "rdma", [INSTALL], [*masks, *declarations], params)
    if undeclared:
        paths = [verbs.declaration(name) for name in providers]
        text = "; ".join(f"Write `{declaring(name)}` to {path}" for name, path in zip(providers, paths))
        return Remedy(text, "rdma", paths=paths, params={"packages": [], "providers": list(providers)})
    tool = "apt-get install --reinstall" if host.family(node) == host.DEBIAN else "dnf reinstall"
    return Remedy(
        f"The packages are there, so their files are damaged or hidden by another copy. See what "
        f"`ldconfig -p | grep libibverbs` and LD_LIBRARY_PATH point to, or run `{tool} {' '.join(essential)}`"
    )


def library(node: Node, policy: Policy) -> Finding:
    loaded = verbs.library(node)
    if loaded.path:
        return LIBRARY.ok("libibverbs loads", [loaded.path])
    demand = rdma.demand(node, policy)
    if policy.rdma_required is not True and scheduler.schedulers(node, policy) == [scheduler.KUBERNETES]:
        return LIBRARY.skipped("pods bring their own libibverbs; run `nodemend probe` in one")
    return broken(LIBRARY, demand, "libibverbs does not load", [loaded.error], _supply(node, _providers(demand)))


def _provider_problems(node: Node, demand: rdma.Demand) -> dict[str, str]:
    """A listed adapter settles it. Files are read for the rest, which a missing module may hide as well."""
    listed = set(verbs.library(node).devices)
    served = {each.provider for each in demand.adapters if listed & set(each.names)}
    problems = {name: verbs.provider_problem(node, name) for name in _providers(demand) if name not in served}
    return {name: problem for name, problem in problems.items() if problem}


def provider(node: Node, policy: Policy) -> Finding:
    loaded, demand = verbs.library(node), rdma.demand(node, policy)
    if not loaded.path:
        return PROVIDER.skipped(f"libibverbs does not load; see {LIBRARY.id}")
    if not _providers(demand):
        if loaded.devices or verbs.provider_file(node, "*"):
            return PROVIDER.ok("libibverbs has providers")
        return broken(PROVIDER, demand, "libibverbs has no provider", [], _supply(node, []))
    problems = _provider_problems(node, demand)
    if not problems:
        return PROVIDER.ok(f"libibverbs has the provider {distinct(_providers(demand))}")
    what = " and ".join(f"the {name} provider of libibverbs {problem}" for name, problem in problems.items())
    evidence = [line for line in loaded.warnings if any(name in line for name in (*problems, verbs.DECLARATIONS))]
    undeclared = set(problems.values()) == {verbs.UNDECLARED}
    return broken(PROVIDER, demand, what, evidence, _supply(node, list(problems), undeclared))


def listed(node: Node, policy: Policy) -> Finding:
    loaded, demand = verbs.library(node), rdma.demand(node, policy)
    unserved = _provider_problems(node, demand) if loaded.path else {}
    absent = {file.adapter for file in verbs.device_files(node) if file.mode is None}
    due = [
        name
        for each in demand.adapters
        for name in each.names
        if each.provider not in unserved and name not in absent and (each.provider or verbs.provider_file(node, "*"))
    ]
    if not loaded.path or not due or UVERBS in _missing_modules(node, demand):
        return VERBS.skipped("there is nothing to list until the other rdma findings are put right")
    hidden = [name for name in due if name not in loaded.devices]
    if not hidden:
        return VERBS.ok(f"libibverbs lists {distinct(due)}")
    source = rdma.vendor_stack(node) or "the distribution's rdma-core"
    remedy = Remedy(f"`IBV_SHOW_WARNINGS=1 ibv_devices` says more. Update {source} to a release that knows the adapter")
    return broken(VERBS, demand, f"libibverbs does not list {distinct(hidden)}", loaded.warnings, remedy)


CHECKS: dict[Check, Judge] = {
    ADAPTER: adapter,
    MODULES: modules,
    DEVICES: devices,
    LIBRARY: library,
    PROVIDER: provider,
    VERBS: listed,
}
