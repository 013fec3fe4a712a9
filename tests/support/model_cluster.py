"""Fake nodes under a model of Slurm, and runs that take the real maintenance steps on them, one task at a time.

The cluster records who holds each node and what was done to it. An assertion fails as soon as a step does harm, such as
ending a job or lifting an admin's drain.
"""

import contextlib
import json
from types import SimpleNamespace

import pytest

from ansible_collections.nodemend.gpu.plugins.action import maintenance as action
from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, health
from ansible_collections.nodemend.gpu.plugins.module_utils import survey as surveys
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.slurmd import state as slurm_state
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Area, Check, Remedy
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.slurm_conf import Setting
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import (
    activation,
    health_drain,
    marker,
)
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import steps as maintenance
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from ansible_collections.nodemend.gpu.plugins.module_utils.system import reboot, slurm, slurm_restart
from ansible_collections.nodemend.gpu.plugins.plugin_utils import budget, controller
from support.fake_node import FakeNode
from support.slurm_model import REFUSED, REJECTED, SILENT, UNREACHABLE, SlurmModel

FAULT = Check("driver.invented", "", "")
LOG, SETTING = "/log/slurmd.log", "/etc/wanted"
CONFIG = slurm.Config("/slurm.conf", {"slurmdlogfile": Setting("/slurm.conf", 1, "SlurmdLogFile", LOG)}, [])
#: The invented fault's remedy. On a `drain` node a restart of slurmd ends the jobs, and on a `live` one it does not.
STEPS = {"live": "restart:slurmd", "drain": "restart:slurmd", "reboot": "reboot"}
REPAIR, HEALTH, ADMIN, SLURM = "repair", "health check", "admin", "Slurm"


def invented(node, policy):
    if not node.broken:
        return FAULT.ok("well")
    return (FAULT.pending if node.written else FAULT.fault)(
        "broken", remedy=Remedy("Mend", "driver", [STEPS[node.kind]])
    )


@contextlib.contextmanager
def invented_fault():
    """One fault in place of the real areas. No waiting, no threads and no search for Slurm's files."""
    areas = {
        "driver": Area("driver", "", {FAULT: invented}),
        "slurmd": Area("slurmd", "", {slurm_state.STATE: slurm_state.state}),
    }
    with pytest.MonkeyPatch.context() as patch:
        for owner, name, value in (
            (catalogue, "AREAS", areas),
            (activation, "perform", lambda node, run, step: node.restart_slurmd()),
            (slurm_restart, "restart_hazards", lambda node: ["KillMode"] if node.kind == "drain" else []),
            (slurm, "scontrol", lambda node: "scontrol"),
            (slurm, "environment", lambda node: {}),
            (slurm, "config", lambda node: CONFIG),
            (surveys, "_machine_facts", lambda node: []),
            (surveys, "side_by_side", lambda node, jobs, *_: [job() for job in jobs]),
            (reboot, "obstacles", lambda node: []),
            (maintenance, "SETTLE_TIMEOUT", 0),
            (maintenance, "DRAIN_SLICE", 0),
            (health_drain, "_STAGGER", 0),
            # As if each run had a controller of its own.
            (budget, "one_at_a_time", contextlib.nullcontext),
        ):
            patch.setattr(owner, name, value)
        yield


class ModelNode(FakeNode):
    def __init__(self, root, cluster, name, kind):
        super().__init__(root)
        self.cluster, self.name, self.hostname, self.kind = cluster, name, name, kind
        self.broken, self.written = True, False
        #: The result of slurmd's next start: `well`, `rejected`, `unheard` (it does not register) or `gone`.
        self.next_start, self.last_start, self.pid = "well", "well", 100
        self.passes_site_test = True
        #: Who holds it out of service, and the reasons for which nodemend must not resume it.
        self.holder, self.unfit = None, set()
        self.put(LOG)
        self.service("slurmd", self.pid)
        self.answer("scontrol show aliases", f"{name}\n")
        self.answer("scontrol --all show node", lambda argv: cluster.slurm.show(argv[4:]))
        self.answer("scontrol update", self._update)
        self.answer("squeue", lambda _: cluster.slurm.queue(name))
        self.answer("sh -c", self._site_test)

    # These files neither hang nor have links, and the guards against both would be most of the test's time.
    def _bounded(self, kind, path, access):
        return access()

    def realpath(self, path):
        return path

    def locate(self, path, follow=True):
        return self.root + path

    @property
    def record(self):
        return self.cluster.slurm.nodes[self.name]

    def _site_test(self, _):
        assert not self.record.jobs, "the site's test ran beside a job"
        if self.holder == REPAIR:
            (self.unfit.discard if self.passes_site_test else self.unfit.add)("it failed the site's test")
        return Result(0 if self.passes_site_test else 1)

    def _update(self, argv):
        model, settings = self.cluster.slurm, dict(word.split("=", 1) for word in argv[2:])
        if not model.up:
            return UNREACHABLE
        assert self.holder not in (ADMIN, SLURM), f"the hold of {self.holder} was touched: {argv[2:]}"
        if settings["State"] == "DRAIN":
            reason = settings["Reason"]
            tagged = {"nodemend": REPAIR, "nodemend-health": HEALTH}.get(reason.partition(":")[0], SLURM)
            assert tagged != SLURM or "its epilog failed" in self.unfit, f"drained in Slurm's name: {reason}"
            if self.holder is None and tagged == REPAIR:
                self.cluster.taken(self, for_work="(run " in reason)
            model.drain(self.name, reason)
            self.holder = tagged
            return ""
        cancels_reboot = "REBOOT_REQUESTED" in self.record.flags
        if not model.resume(self.name, settings.get("Reason")):
            return REFUSED
        assert not cancels_reboot, "an admin's reboot was cancelled"
        assert not self.unfit, f"resumed though {' and '.join(self.unfit)}"
        self.holder = None
        return ""

    def write(self, run):
        with self.writer(run) as writer:
            writer.write(SETTING, run, "mend it", activation=[STEPS[self.kind]])
        self.written = True

    def end_job(self, epilog_fails):
        logged = self.cluster.slurm.end_job(self.name, epilog_fails)
        if logged:
            self.put(LOG, f"{self.read(LOG)}[2026-01-01T00:00:00.000] {logged}\n")
            self.unfit.add("its epilog failed")
            self.holder = self.holder or self._seen_as(SLURM)

    def restart_slurmd(self):
        """A restart that nodemend makes."""
        assert self.kind == "live" or not self.record.jobs, "a restart ended a job"
        self.broken = self.broken and not (self.written and self.kind != "reboot")
        self.start_slurmd(by_us=True)

    def reboot(self, by_us):
        assert not (by_us and self.record.jobs), "a reboot ended a job"
        self.record.jobs.clear()
        self.broken = self.broken and not self.written
        self.put("/proc/sys/kernel/random/boot_id", f"boot-{self.pid}")
        self.start_slurmd(by_us, rebooted=True)

    def start_slurmd(self, by_us=False, rebooted=False):
        self.pid, self.last_start = self.pid + 1, self.next_start
        if self.last_start == "gone":
            self.service("slurmd", UnitFileState="disabled")
        else:
            self.service("slurmd", self.pid)
        self.unfit.discard("its slurmd has not registered")
        if self.last_start in ("well", "rejected"):
            self.cluster.slurm.register(self.name, self.last_start == "well", rebooted)
            self._note_slurms_hold()
        elif by_us and self.holder == REPAIR:
            self.unfit.add("its slurmd has not registered")

    def time_out(self):
        self.cluster.slurm.time_out(self.name)
        self._note_slurms_hold()

    def _note_slurms_hold(self):
        """Record a hold that Slurm set by itself. Its automatic "Not responding" does not count as one."""
        reason = self.record.reason
        if self.record.held and (reason == REJECTED or (not self.holder and reason != SILENT)):
            self.holder = self._seen_as(SLURM)

    def _seen_as(self, holder):
        """After an admin has lifted our drain, Slurm 24.11 may drain the node itself under our old reason.

        While we still have our record of the drain, nothing tells the two apart. `unfit` guards the resume.
        """
        reason, drained = self.record.reason, "DRAIN" in self.record.flags
        if drained and reason.startswith("nodemend-health: "):
            return HEALTH
        return REPAIR if drained and reason.startswith("nodemend: ") and self.exists(marker.PATH) else holder

    def admin_resumes(self):
        if self.cluster.slurm.up and self.cluster.slurm.resume(self.name):
            self.holder, self.unfit = None, set()

    def check(self):
        self.forget()
        return survey(self, Policy())

    def health_check(self):
        self.forget()
        with contextlib.suppress(health.CannotLook, health.RepairError):
            health.steer(self, Policy(), survey(self, Policy({"nodemend_only": "driver"})), 1)


class Cluster:
    def __init__(self, root, version, kinds, size):
        names = [f"n{number}" for number in range(1, len(kinds) + 1)]
        self.slurm, self.size = SlurmModel(version, names), size
        self.nodes = [ModelNode(root / name, self, name, kind) for name, kind in zip(names, kinds, strict=True)]
        self.runs, self.dead = 0, set()

    def held_by(self, holder):
        return [node.name for node in self.nodes if node.holder == holder]

    def taken(self, node, for_work):
        """A node that our work has broken is held even if an admin's resume has given its place to another."""
        out = self.held_by(REPAIR)
        assert not for_work or len(out) < self.size, f"{node.name} was drained though the budget is spent on {out}"

    def run(self, nodes, **policy):
        self.runs += 1
        return Run(self, f"r{self.runs}", nodes, policy)


class Action(action.ActionModule):
    """The real action plugin, with the module called in this process."""

    def __init__(self, node, policy):
        self.node, self.variables, self._task = node, policy, SimpleNamespace(check_mode=False, args={})

    def host_policy(self, task_vars, use_tags=False):
        return Policy(self.variables)

    def call(self, module, args, task_vars):
        self.node.forget()
        unset = {"task": "repair", "approved": None, "dead": [], "failure": None, "private": None}
        params = json.loads(json.dumps({**unset, **args, "controller_boot": "another"}))
        return maintenance.take_step(self.node, params, check_mode=False)


class Run:
    """roles/maintenance/tasks, for one host after another. Each `next` takes one task."""

    def __init__(self, cluster, name, nodes, policy):
        self.cluster, self.name, self.results, self.over = cluster, name, {}, False
        self.policy = {"nodemend_batch": cluster.size, "nodemend_settle_timeout": 0, **policy}
        self.shared = {"groups": {}, "hostvars": {}, "ansible_play_hosts_all": [node.name for node in nodes]}
        # As in rollout.yml, nodes that are out go first.
        self.tasks = (task for node in sorted(nodes, key=lambda each: not each.holder) for task in self._turn(node))

    def advance(self, tasks):
        for _ in range(tasks):
            if not self.over:
                self.over = next(self.tasks, None) is None

    def kill(self):
        self.over = True
        self.cluster.dead.add(self.name)

    def _step(self, node, variables, step, **args):
        identity = {"id": self.name, "controller": "admin01/x", "pid": 1, "started": ""}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(controller, "run", lambda: identity)
            patch.setattr(controller, "has_died", lambda holder: holder["run"] in self.cluster.dead)
            return Action(node, self.policy).take_step({"step": step, **args}, variables)

    def _turn(self, node):
        variables = {**self.shared, "inventory_hostname": node.name, "ansible_play_batch": [node.name]}
        last = self._step(node, variables, "begin")
        yield "begin"
        if last["plan"]["work"]:
            last = yield from self._work(node, variables, last)
            if last.get("failed"):
                last = self._step(node, variables, "release", after=last, failure=last["msg"])
        self.results[node.name] = last["node"]
        assert node.holder != REPAIR or not last["passed"], f"{node.name} is left out, and reported as fine"
        self.shared["hostvars"][node.name] = {"__maintenance_verdict": last["verdict"]}
        if last["verdict"]["left_out"]:
            self.shared["groups"].setdefault(budget.LEFT_OUT, []).append(node.name)
        yield "publish"

    def _work(self, node, variables, last):
        begun = last
        while begun["plan"]["drain"] and not last.get("done") and not last.get("failed"):
            last = variables["__maintenance_drain"] = self._step(node, variables, "drain", after=begun)
            yield "drain"
        if last["plan"]["roles"] and not last.get("failed"):
            node.write(self.name)
            yield "apply"
        # Every other run finishes in one call. The rest take the steps apart, as they do with a test of the site's.
        for step in ("activate", "verify", "release"):
            if last.get("failed"):
                return last
            last = self._step(node, variables, step, after=last, finish=self.cluster.runs % 2 == 1)
            if "node" in last:
                return last
            yield step
            if last.get("reboot"):
                last = self._step(node, variables, "confirm", after=last)
                if not last.get("failed"):
                    node.reboot(by_us=True)
                yield "reboot"
        return last
