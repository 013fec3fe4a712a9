"""Podman, which finds GPUs through CDI specs, and enroot, which has a hook of its own."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import nvidia
from . import cdi, engines
from . import read_toolkit as toolkit
from .common import NO_ENGINE, mend_with_packages
from .daemons import absent
from .toolkit import TOOLKIT

PODMAN = Check(
    "container_runtime.podman",
    "Podman has a CDI spec for the GPUs",
    "Without a spec of kind nvidia.com/gpu in /etc/cdi or /var/run/cdi, `podman run --device nvidia.com/gpu=all` fails "
    "with `unresolvable CDI devices`.",
)
CDI = Check(
    "container_runtime.cdi",
    "CDI specs match the loaded driver",
    "A spec names the driver's files with their version. After a driver upgrade they are gone, and no container that "
    "asks for a CDI device starts.",
)
ENROOT = Check(
    "container_runtime.enroot",
    "enroot has its NVIDIA hook",
    "enroot, and pyxis through it, call nvidia-container-cli from the hook 98-nvidia.sh. They need no Docker runtime.",
    breaks_most_jobs=True,
)
_NO_DRIVER = "no NVIDIA driver is loaded, and a spec describes the loaded one"
_ENROOT_HOOKS = ("/etc/enroot/hooks.d", "/usr/local/etc/enroot/hooks.d")
_EVIDENCE = 3


def _generate(node: Node, policy: Policy, paths: list[str]) -> Remedy:
    commands = " and ".join(f"`nvidia-ctk cdi generate --output={path}`" for path in paths)
    install = toolkit.lacking(node, "podman")
    text = f"{'Install the toolkit, then run' if install else 'Run'} {commands}"
    if any(path.startswith(cdi.STATIC) for path in paths):
        text += f". Nothing renews a spec in {cdi.STATIC}, so repeat that after each driver upgrade"
    if install and not cdi.specs(node):
        # The toolkit may bring its refresh service along, and `cdi.new_path` then changes.
        paths = list(dict.fromkeys([*paths, cdi.REFRESHED]))
    return mend_with_packages(node, policy, text, install, paths=paths)


def podman(node: Node, policy: Policy) -> Finding:
    if finding := absent(PODMAN, node, policy, "podman"):
        return finding
    if cdi.specs(node):
        return PODMAN.ok(f"there is a CDI spec for {cdi.KIND}", [spec.path for spec in cdi.effective(node)])
    hooks = toolkit.oci_hooks(node)
    if hooks and node.which(toolkit.HOOK):
        return PODMAN.ok("Podman has NVIDIA's OCI hook in place of a CDI spec", hooks)
    if not nvidia.driver_version(node):
        return PODMAN.skipped(_NO_DRIVER)
    summary = f"there is no CDI spec for {cdi.KIND}, so Podman gives containers no GPU"
    remedy = _generate(node, policy, [cdi.new_path(node)])
    if engines.podman_is_wanted(node, policy):
        return PODMAN.fault(summary, remedy=remedy)
    # A spec that nobody asked for does harm: once it is stale, it breaks the `--gpus` of Docker 29.2 and later.
    return PODMAN.warn(summary, ["root has never used Podman here"], remedy)


def podman_at_boot(node: Node, policy: Policy) -> Finding:
    """A spec names devices and a loaded driver, so only the booted node can make one."""
    if finding := absent(PODMAN, node, policy, "podman"):
        return finding
    if toolkit.lacking(node, "podman"):
        return PODMAN.skipped(f"the toolkit is missing; see {TOOLKIT.id}")
    if cdi.new_path(node) == cdi.REFRESHED:
        return PODMAN.ok("nvidia-cdi-refresh makes a CDI spec at each boot")
    if cdi.specs(node) or toolkit.oci_hooks(node):
        return podman(node, policy)
    advice = "Enable nvidia-cdi-refresh.service, which the toolkit has from 1.18, or repair the node once it has booted"
    return PODMAN.warn(f"nothing makes a CDI spec for {cdi.KIND} at boot, which Podman needs", remedy=Remedy(advice))


def fresh_specs(node: Node, policy: Policy) -> Finding:
    if not set(engines.in_use(node, policy)) - {"enroot"}:
        return CDI.skipped(NO_ENGINE if not engines.in_use(node, policy) else "enroot does not read CDI specs")
    if not cdi.specs(node):
        return CDI.skipped(f"there is no CDI spec for {cdi.KIND}")
    if not nvidia.driver_version(node):
        return CDI.skipped(_NO_DRIVER)
    stale = [spec for spec in cdi.specs(node) if spec.stale]
    if not stale:
        return CDI.ok("every file that the specs name exists", [spec.path for spec in cdi.specs(node)])
    evidence = [line for spec in stale for line in spec.stale[:_EVIDENCE]]
    remedy = _generate(node, policy, [spec.path for spec in stale])
    if any(spec.stale for spec in cdi.effective(node)):
        return CDI.fault("a CDI spec is stale, so containers that ask for its GPUs do not start", evidence, remedy)
    return CDI.warn(f"a CDI spec in {cdi.STATIC} is stale, though one in {cdi.DYNAMIC} hides it", evidence, remedy)


def enroot(node: Node, policy: Policy) -> Finding:
    if finding := absent(ENROOT, node, policy, "enroot"):
        return finding
    if toolkit.lacking(node, "enroot"):
        return ENROOT.skipped(f"{toolkit.CLI} is missing; see {TOOLKIT.id}")
    directories = [top for top in _ENROOT_HOOKS if node.exists(top)]
    hooks = [path for top in directories for path in node.glob(f"{top}/*nvidia*.sh")]
    # Without either directory enroot was built for another prefix, where its hooks cannot be found.
    if directories and not hooks:
        remedy = Remedy(f"Reinstall enroot, or link its 98-nvidia.sh into {directories[0]}")
        return ENROOT.fault("enroot has no NVIDIA hook, so its containers get no driver libraries", directories, remedy)
    return ENROOT.ok(f"enroot can call {toolkit.CLI}", hooks)


CHECKS: dict[Check, Judge] = {PODMAN: podman, CDI: fresh_specs, ENROOT: enroot}
