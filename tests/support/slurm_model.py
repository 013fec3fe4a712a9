"""A model of slurmctld: what each event does to a node's state, in 22.05 and in 24.11.

tests/integration/test_slurm_model.py puts the same events to the real daemons, and compares.
"""

from dataclasses import dataclass, field

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result

VERSIONS = ("22.05", "24.11")
REJECTED = "Low TmpDisk"
SILENT = "Not responding"
REFUSED = Result(1, err="slurm_update error: Invalid node state specified")
UNREACHABLE = Result(1, err="slurm_load_node error: Unable to contact slurm controller (connect failure)")


@dataclass
class NodeRecord:
    name: str
    down: bool = False
    flags: set = field(default_factory=set)
    reason: str = ""
    jobs: list = field(default_factory=list)
    #: Counts slurmd's registrations, and stands for its start time.
    started: int = 1

    @property
    def held(self):
        return self.down or "DRAIN" in self.flags

    @property
    def state(self):
        return "+".join(["DOWN" if self.down else "ALLOCATED" if self.jobs else "IDLE", *sorted(self.flags)])


class SlurmModel:
    """With ReturnToService=1, and without accounting."""

    def __init__(self, version, names):
        self.version, self.nodes = version, {name: NodeRecord(name) for name in names}
        self.up, self.last_job = True, 0

    def start_job(self, name):
        """Whether one could start."""
        node = self.nodes[name]
        if not self.up or node.held or node.jobs or node.flags & {"NOT_RESPONDING", "REBOOT_REQUESTED"}:
            return False
        self.last_job += 1
        node.jobs.append(self.last_job)
        node.reason = ""
        return True

    def end_job(self, name, epilog_fails=False):
        """The line that slurmd logs, if any."""
        node = self.nodes[name]
        job = node.jobs.pop()
        if not epilog_fails:
            return None
        if "DRAIN" not in node.flags:
            self._drain_by_itself(node, "Epilog error")
        return f"error: [job {job}] epilog failed status=1:0"

    def _drain_by_itself(self, node, reason):
        node.flags.add("DRAIN")
        if node.reason in ("", SILENT):
            node.reason = reason

    def drain(self, name, reason):
        self.nodes[name].flags.add("DRAIN")
        self.nodes[name].reason = reason

    def set_down(self, name, reason):
        node = self.nodes[name]
        node.down, node.reason, node.jobs = True, reason, []

    def resume(self, name, reason=None):
        """Whether Slurm accepts it."""
        node = self.nodes[name]
        node.reason = reason or node.reason
        if "INVALID_REG" in node.flags or not (node.held or "REBOOT_REQUESTED" in node.flags):
            return False
        node.flags -= {"DRAIN", "REBOOT_REQUESTED"}
        self._bring_up(node)
        return True

    def _bring_up(self, node):
        node.down = False
        if self.version == "22.05" and "DRAIN" not in node.flags:
            node.reason = ""

    def request_reboot(self, name):
        self.nodes[name].flags.add("REBOOT_REQUESTED")

    def time_out(self, name):
        """slurmd has been silent for SlurmdTimeout."""
        node = self.nodes[name]
        node.flags.add("NOT_RESPONDING")
        if not node.down:
            appended = f"{node.reason} : {SILENT}" if node.reason and self.version != "22.05" else node.reason
            self.set_down(name, appended or SILENT)

    def register(self, name, valid=True, rebooted=False):
        node = self.nodes[name]
        node.started += 1
        node.flags -= {"NOT_RESPONDING", "INVALID_REG"}
        drained = "DRAIN" in node.flags and not node.jobs
        if not valid:
            node.flags.add("INVALID_REG")
            if not node.held:
                self._drain_by_itself(node, REJECTED)
            elif self.version != "22.05":
                node.reason = REJECTED
        elif node.down and node.reason == SILENT and not rebooted:
            self._bring_up(node)
        elif rebooted and (self.version == "22.05" or not drained):
            self.set_down(name, "Node unexpectedly rebooted" if node.reason in ("", SILENT) else node.reason)

    def show(self, names=()):
        """`scontrol show node`."""
        if not self.up:
            return UNREACHABLE
        return Result(0, "".join(self._record(self.nodes[name]) for name in names or self.nodes))

    def _record(self, node):
        reason = f"   Reason={node.reason} [root@1767225600]\n" if node.reason else ""
        return (
            f"NodeName={node.name} Arch=x86_64\n   NodeAddr={node.name} NodeHostName={node.name}\n"
            f"   State={node.state} ThreadsPerCore=1\n   Partitions=main\n"
            f"   BootTime=1767225000 SlurmdStartTime={node.started}\n{reason}\n"
        )

    def queue(self, name):
        """`squeue`."""
        return Result(0, "".join(f"{job}\n" for job in self.nodes[name].jobs)) if self.up else UNREACHABLE
