"""The kubelet and its engine must manage cgroups in the same way. A change ends every pod, so there is only advice."""

from __future__ import annotations

from collections.abc import Mapping

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import containerd, docker, kubelet, programs
from ...system.kubelet import Setting
from . import runtimes

CGROUP_DRIVER = Check(
    "container_runtime.cgroup_driver",
    "The kubelet and its container engine use the same cgroup driver",
    "If one uses systemd and the other cgroupfs, the kubelet refuses to start, pods fail with `expected cgroupsPath to "
    "be of format`, or they are killed again and again. containerd has the setting once for each runtime, so NVIDIA's "
    "can differ from runc, and then only GPU pods suffer.",
)
SYSTEMD, CGROUPFS = "systemd", "cgroupfs"
#: From here on the kubelet ignores its own setting, if the engine tells it one.
_KUBELET_ASKS, _CRI_DOCKERD_TELLS = (1, 31), (0, 3, 17)
_CGROUP_V2 = "/sys/fs/cgroup/cgroup.controllers"
_DRAIN_FIRST = "Drain the node first: running pods cannot change their driver"


def _kubelets_own(node: Node) -> Setting | None:
    stated = kubelet.setting(node, "cgroupDriver")
    if stated or not (kubelet.names_its_config(node) and kubelet.config_files(node)):
        return stated
    return Setting(CGROUPFS, f"{kubelet.config_files(node)[0]} sets no cgroupDriver, and the default is {CGROUPFS}")


def _move_kubelet(wanted: Setting) -> str:
    """Kubernetes asks for the systemd driver wherever systemd runs, so the side with cgroupfs is the one to change."""
    where = "--cgroup-driver=systemd" if "--cgroup-driver" in wanted.source else "cgroupDriver: systemd"
    return f"Give the kubelet {where}, and restart it"


def _of_docker(node: Node, wanted: Setting) -> Finding:
    driver = docker.info(node).get("CgroupDriver")
    if not driver:
        return CGROUP_DRIVER.skipped("docker is not running")
    evidence = [wanted.source, f"docker reports {driver}"]
    if driver == wanted.value:
        return CGROUP_DRIVER.ok(f"the kubelet and Docker use {driver}", evidence)
    if kubelet.release(node) >= _KUBELET_ASKS and not () < programs.release(node, "cri-dockerd") < _CRI_DOCKERD_TELLS:
        return CGROUP_DRIVER.ok(f"the kubelet takes {driver} from Docker", evidence)
    config = docker.config(node)
    place = "--exec-opt of docker.service" if config.is_flag("exec-opts") else f'"exec-opts" of {config.path}'
    text = f"Put native.cgroupdriver=systemd in {place}, and restart Docker and the kubelet"
    return CGROUP_DRIVER.fault(
        f"the kubelet's cgroup driver is {wanted.value} and Docker's is {driver}, so pods do not run",
        evidence,
        Remedy(f"{_move_kubelet(wanted) if driver == SYSTEMD else text}. {_DRAIN_FIRST}"),
    )


def _drivers(have: runtimes.Runtimes) -> dict[str, str]:
    """Of the runtimes that GPU pods and the pods they depend on run under."""
    nvidia = [name for name, binary in have.binaries.items() if runtimes.NAME in name + binary]
    # containerd 1 has its built-in runc only while no file names a runtime.
    stated = have.systemd_cgroup if have.binaries else {have.default: None}
    return {name: SYSTEMD if stated[name] else CGROUPFS for name in (have.default, *nvidia) if name in stated}


def _follows_containerd(node: Node) -> bool:
    """A kubelet that does not tell its release is taken for a current one."""
    return containerd.is_2_or_later(node) and not () < kubelet.release(node) < _KUBELET_ASKS


def _mend_containerd(node: Node, drivers: Mapping[str, str], wanted: Setting) -> str:
    on_disk = _drivers(runtimes.containerd_configured(node))
    if set(on_disk.values()) == {wanted.value} and on_disk.keys() == drivers.keys():
        return "Restart containerd, whose files are right already"
    behind = " and ".join(name for name, driver in drivers.items() if driver == CGROUPFS)
    path = containerd.config(node).target
    steps = [f"Set SystemdCgroup = true in the options of {behind} in {path}, and restart containerd"] if behind else []
    if wanted.value != SYSTEMD:
        steps.append("Restart the kubelet" if _follows_containerd(node) else _move_kubelet(wanted))
    return ". ".join(steps)


def _of_containerd(node: Node, wanted: Setting) -> Finding:
    config = containerd.config(node)
    if not containerd.installed(node) or config.cri_disabled:
        return CGROUP_DRIVER.skipped("containerd.service does not serve the kubelet")
    live = runtimes.containerd_live(node)
    if config.error and not live:
        return CGROUP_DRIVER.unknown(f"{config.path} or an import of it does not parse", [config.error])
    have = live or runtimes.containerd_configured(node)
    drivers = _drivers(have)
    if not drivers:
        return CGROUP_DRIVER.skipped("containerd runs pods under no runtime that has this setting")
    if set(drivers.values()) != {wanted.value} and have.default in drivers and _follows_containerd(node):
        wanted = Setting(drivers[have.default], f"the kubelet takes its driver from containerd's {have.default}")
    evidence = [wanted.source, *(f"containerd's {name} uses {driver}" for name, driver in drivers.items())]
    differing = [name for name, driver in drivers.items() if driver != wanted.value]
    if not differing:
        return CGROUP_DRIVER.ok(f"the kubelet and containerd use {wanted.value}", evidence)
    # Under cgroup v1, pods in cgroupfs mostly get along with a kubelet in systemd, and old nodes never set the option.
    is_unset = set(have.systemd_cgroup.values()) <= {None}
    is_tolerated = is_unset and not node.exists(_CGROUP_V2)
    report = CGROUP_DRIVER.warn if is_tolerated else CGROUP_DRIVER.fault
    return report(
        f"the kubelet's cgroup driver is {wanted.value}, but containerd uses {drivers[differing[0]]} for "
        f"{' and '.join(differing)}, so those pods {'may be unstable' if is_tolerated else 'fail or are killed'}",
        evidence,
        Remedy(f"{_mend_containerd(node, drivers, wanted)}. {_DRAIN_FIRST}"),
    )


def cgroup_driver(node: Node, policy: Policy) -> Finding:
    if not kubelet.in_service(node):
        return CGROUP_DRIVER.skipped("kubelet.service is neither running nor enabled")
    wanted = _kubelets_own(node)
    if wanted is None:
        return CGROUP_DRIVER.skipped("the kubelet has no configuration that tells its cgroup driver")
    judge = {docker.UNIT: _of_docker, containerd.UNIT: _of_containerd}.get(kubelet.engine(node))
    return judge(node, wanted) if judge else CGROUP_DRIVER.skipped("the kubelet uses CRI-O, which is not read")


CHECKS: dict[Check, Judge] = {CGROUP_DRIVER: cgroup_driver}
