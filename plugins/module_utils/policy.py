"""Every variable: its default, how it is read and what it means."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable, Generic, TypeVar, cast

from .finding import Disruption
from .formats import expected, site_checks, values
from .formats.site_checks import SiteCheck
from .formats.size import Size
from .node import Node

T = TypeVar("T")
NVIDIA_REPOSITORY = "https://nvidia.github.io/libnvidia-container"
TRANSPORTS = ("auto", "rdma", "tcp")

#: These may hold a password. No check reads them, so they stay out of task results, logs and the probe.
PRIVATE = ("container_runtime_repo_url", "container_runtime_repo_key", "nodemend_site_command", "nodemend_kubectl")


class PolicyError(ValueError):
    """A variable is wrong. The message is one line, and names it."""


class Variable(Generic[T]):
    def __init__(self, read: Callable[[object], T], default: object, meaning: str) -> None:
        self.read, self.default, self.meaning = read, default, meaning

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, policy: Policy, owner: type) -> T:
        return cast(T, policy.values[self.name])

    @property
    def shown_default(self) -> str:
        if isinstance(self.default, bool):
            return str(self.default).lower()
        return "unset" if self.default is None else str(self.default or "none")

    def parse(self, value: object) -> T | None:
        if value is None or value == "":
            return None if self.default is None else self.read(self.default)
        try:
            return self.read(value)
        except ValueError as error:
            # A mapping or a URL may hold a secret, so only a plain value is repeated.
            plain = isinstance(value, (str, int, float)) and not any(mark in str(value) for mark in "@{")
            raise PolicyError(f"{self.name}{f' is {value!r}' if plain else ''}: {error}") from None


def _unset(read: Callable[[object], T], meaning: str) -> Variable[T | None]:
    return Variable(read, None, meaning)


class Policy:
    """The validated variables. Names that are not ours are ignored, so any host's variables may be passed."""

    memlock_limit = Variable(values.size, "unlimited", "The least acceptable limit, in KiB or as a size with a unit.")
    memlock_manage_slurm_conf = Variable(values.boolean, False, "Whether the cluster-wide slurm.conf may be edited.")
    rdma_required = Variable(
        values.auto_or_boolean, "auto", "Whether the node must have RDMA. `auto` follows the hardware."
    )
    rdma_install_perftest = Variable(
        values.boolean, False, "Whether the node must have the tools with which `nodemend fabric` tests RDMA."
    )
    iommu_mode = Variable(
        values.one_of("auto", "passthrough", "off", "ignore"),
        "auto",
        "`auto`, `passthrough`, `off` or `ignore`. An explicit mode applies on any x86 node, a VM too.",
    )
    iommu_acs = Variable(
        values.one_of("report", "disable", "ignore"),
        "report",
        "`report`, `disable` or `ignore` ACS on the bridges between GPUs and adapters.",
    )
    nccl_version = _unset(values.nccl_version, "The release to install and hold, such as `2.21.5`.")
    nccl_environments = Variable(
        values.paths, [], "Python or conda environments whose copies of NCCL are listed too. Globs are allowed."
    )
    nccl_settings = Variable(values.nccl_settings, {}, "Settings for /etc/nccl.conf. A null value removes one.")
    container_runtime_engines = Variable(
        values.auto_or_some_of("docker", "containerd", "podman", "enroot"),
        "auto",
        "`auto` for the engines found on a GPU node, or a list of `docker`, `containerd`, `podman`, `enroot`.",
    )
    container_runtime_default = Variable(values.boolean, False, "Whether `nvidia` must be the default runtime.")
    container_runtime_manage_repo = Variable(
        values.boolean, True, "Whether to add NVIDIA's repository if no configured one has the toolkit."
    )
    container_runtime_repo_url = Variable(
        values.location, NVIDIA_REPOSITORY, "The root of NVIDIA's repository, or of a mirror with the same layout."
    )
    container_runtime_repo_key = _unset(
        values.location, "The signing key, as a URL or a path on the node, if not `gpgkey` in the repository."
    )
    network_manage_arp = Variable(
        values.boolean, False, "Whether ARP flux among RoCE ports in one subnet is a fault, and is repaired."
    )
    shm_size = _unset(values.finite_size, "The least acceptable size of /dev/shm, in KiB or as a size with a unit.")
    hardware_expected = Variable(
        expected.read,
        {},
        "The GPUs, ports, versions, CPUs and memory that a node must have. `nodemend baseline` writes it.",
    )

    nodemend_site_checks = Variable(
        site_checks.read, [], "The site's own checks, each an `id` and a `command`, and the roles that repair them."
    )
    nodemend_only = Variable(values.words, [], "Areas or finding ids to check and repair. Empty means all.")
    nodemend_skip = Variable(values.words, [], "Areas or finding ids to leave out.")
    nodemend_ignore = Variable(values.waivers, {}, "Finding ids to waive, each with a reason that reports show.")
    nodemend_prove = Variable(values.boolean, False, "Whether to also register memory, start CUDA and run NCCL.")
    nodemend_protected_paths = Variable(values.paths, [], "Files, directories or globs that are never written.")
    nodemend_command_timeout = Variable(values.at_least(1, 86400), 15, "Seconds that a check waits for one command.")
    nodemend_bundle = Variable(
        values.boolean, True, "Whether a module is piped to the node as one bundle, and not as Ansible packs it."
    )

    nodemend_configure_installed = Variable(
        values.auto_or_boolean,
        "auto",
        "Whether a daemon that is installed, but not in service, is judged too. `auto` is yes in a role.",
    )
    nodemend_provisioning = Variable(
        values.boolean, False, "Whether to judge and write what the next boot will use, and to start nothing."
    )
    nodemend_root = _unset(
        values.path, "The tree of a node image on the host, to check or repair in place of the host."
    )
    nodemend_like = _unset(
        values.line, "A capture on the controller, whose hardware an image or a node being provisioned is meant for."
    )

    nodemend_reason = _unset(values.line, "Why the run is made. The journal and the drain's reason record it.")
    nodemend_save_plan = _unset(values.line, "Where on the controller a dry run writes its plan.")
    nodemend_plan = _unset(values.line, "A saved plan on the controller. The repair does that and no more.")
    nodemend_allow = _unset(values.one_of("drain", "reboot"), "`drain` or `reboot`: the disruption that is allowed.")
    nodemend_batch = Variable(
        values.batch, 2, "Hosts out at once, counting those of other runs; or a percentage of those being repaired."
    )
    nodemend_max_failures = Variable(values.at_least(1), 1, "Failed hosts that stop a rollout.")
    nodemend_drain_timeout = Variable(values.at_least(0), 3600, "Seconds to wait for a node's jobs.")
    nodemend_reboot_timeout = Variable(values.at_least(1), 1800, "Seconds to wait for a node that reboots.")
    nodemend_settle_timeout = Variable(
        values.at_least(0), 300, "Seconds to wait after a reboot for links, GPUs and services to come up."
    )
    nodemend_site_command = _unset(
        values.script, "A shell command that must pass, as root on a drained node, before the node returns."
    )
    nodemend_scheduler = Variable(
        values.one_of("auto", "slurm", "kubernetes", "none"),
        "auto",
        "`slurm`, `kubernetes` or `none`. `auto` looks for slurmd and a kubelet.",
    )
    nodemend_node_name = _unset(values.node_name, "The node's name in the scheduler, if that cannot be worked out.")
    nodemend_slurm_conf = _unset(values.path, "The node's slurm.conf, if Slurm cannot be asked for it.")
    nodemend_gpu_agents = Variable(
        values.words, [], "More programs that hold a GPU only to monitor it, and so are no job. Globs are allowed."
    )
    nodemend_kubectl = Variable(
        values.line, "kubectl", "The kubectl command on the controller, with any options such as `--context`."
    )
    nodemend_undo_run = _unset(values.run_id, "The run to undo. Unset means the last one on any of the hosts.")
    nodemend_undo_list = Variable(values.boolean, False, "Whether undo.yml only lists each node's history.")
    nodemend_capture_dir = Variable(values.line, ".", "Where on the controller capture.yml writes its files.")
    nodemend_anonymise = Variable(
        values.boolean, False, "Whether captures have other names, addresses, serial numbers and GUIDs than the nodes."
    )
    nodemend_fabric_transport = Variable(
        values.one_of(*TRANSPORTS), "auto", "What the fabric test uses: `rdma`, `tcp`, or `auto` for what NCCL would."
    )
    nodemend_fabric_seconds = Variable(values.at_least(1, 60), 2, "Seconds that a port sends in one measurement.")
    nodemend_fabric_gbps = _unset(values.rate, "The Gb/s that a port should carry, in place of its link's rate.")
    nodemend_fabric_adapters = _unset(
        values.line, "The RDMA ports to test, written like `NCCL_IB_HCA`, where only the jobs set that."
    )
    nodemend_fabric_interface = _unset(
        values.line, "The interface to test, written like `NCCL_SOCKET_IFNAME`, where only the jobs set that."
    )
    nodemend_fabric_tcp_port = _unset(
        values.at_least(1024, 65535), "The TCP port that each node listens on during the test, for a firewall's sake."
    )

    def __init__(self, variables: Mapping[str, object] | None = None) -> None:
        #: The variables that were set, if only to their defaults.
        self.given = {name for name, value in (variables or {}).items() if value not in (None, "")}
        self.values = {name: variable.parse((variables or {}).get(name)) for name, variable in VARIABLES.items()}

    @property
    def allowed(self) -> Disruption:
        return Disruption.named(self.nodemend_allow or "restart")

    @property
    def site_checks(self) -> dict[str, SiteCheck]:
        """By finding id."""
        return {check.finding: check for check in (SiteCheck(**entry) for entry in self.nodemend_site_checks)}

    @property
    def for_next_boot(self) -> bool:
        """Whether files are judged in place of what runs. An image has nothing else."""
        return self.nodemend_provisioning or self.nodemend_root is not None

    @property
    def covers_installed(self) -> bool:
        """Whether a daemon counts that is only installed. To a check of a fleet it is a package that nobody uses."""
        wanted = self.nodemend_configure_installed
        return self.for_next_boot if wanted == "auto" else bool(wanted)

    def once_booted(self) -> Policy:
        """The same for the running node."""
        unset = dict.fromkeys(("nodemend_provisioning", "nodemend_root", "nodemend_like"))
        return Policy({**self.to_json(), **unset})

    def configure(self, node: Node) -> None:
        """Hand the node the settings that its readers need, since they are not given the policy."""
        node.timeout, node.slurm_conf = self.nodemend_command_timeout, self.nodemend_slurm_conf

    def to_json(self) -> dict[str, Any]:
        """The normalised variables. `Policy` reads them back unchanged."""
        return {
            name: ("unlimited" if value.unlimited else value.kib) if isinstance(value, Size) else value
            for name, value in self.values.items()
        }

    def public(self) -> dict[str, Any]:
        return {name: value for name, value in self.to_json().items() if name not in PRIVATE}


VARIABLES: dict[str, Variable[Any]] = {name: it for name, it in vars(Policy).items() if isinstance(it, Variable)}
