"""Take the maintenance module's steps on a FakeNode, as the role does."""

from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.steps import take_step
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result


class Steps:
    def __init__(self, node, task="repair", run="r9", check_mode=False, **policy):
        self.node, self.task, self.check_mode = node, task, check_mode
        self.run = {"id": run, "controller": "admin01/x", "pid": 1, "policy": policy}
        self.plan = None

    def __call__(self, step, **params):
        self.node.forget()
        after = {"run": self.run, "plan": self.plan}
        given = {
            "approved": None,
            "dead": [],
            "failure": None,
            "private": None,
            "controller_boot": "another-boot",
            **params,
        }
        result = take_step(self.node, {"step": step, "task": self.task, "after": after, **given}, self.check_mode)
        self.plan = result["plan"]
        if step == "drain":
            self.plan["empty"] = not result["occupants"]
        return result


class StandInSlurm:
    """One node's state, as a test sets it, behind scontrol and squeue. `slurm_model.py` has the transitions."""

    def __init__(self, node, state="IDLE", reason=""):
        self.state, self.reason, self.jobs, self.updates = state, reason, "", []
        #: The state and reason of the cluster's other nodes, by name.
        self.others = {}
        node.service("slurmd", pid=7)
        node.answer("scontrol show aliases", "n1\n")
        node.answer("scontrol --all show node n1", lambda _: self._record("n1", self.state, self.reason))
        node.answer("scontrol --all show node", self._show_all)
        node.answer("scontrol update NodeName=n1", self._update)
        node.answer("squeue", lambda _: self.jobs)

    def _record(self, name, state, reason):
        reason = f"   Reason={reason} [root@2026-01-01T00:00:00]\n" if reason else ""
        partition = "gpu" if name.startswith("n") else "cpu"
        return f"NodeName={name} Arch=x86_64\n   State={state} ThreadsPerCore=1\n   Partitions={partition}\n{reason}\n"

    def _show_all(self, _):
        nodes = {"n1": (self.state, self.reason), **self.others}
        return "".join(self._record(name, *state) for name, state in nodes.items())

    def _update(self, argv):
        settings = dict(word.split("=", 1) for word in argv[2:])
        self.updates.append(settings["State"])
        if settings["State"] == "DRAIN":
            self.state, self.reason = self.state.replace("+DRAIN", "") + "+DRAIN", settings["Reason"]
        elif self.state == "IDLE" or "INVALID_REG" in self.state:
            return Result(1, err="Invalid node state transition")
        else:
            self.state, self.reason = "IDLE", ""
        return ""
