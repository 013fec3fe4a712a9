"""Rollouts on a cluster where anything can happen between two tasks. NODEMEND_SEQUENCES sets how many are tried."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import exit_code
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import budget, gate, lease, site_test
from ansible_collections.nodemend.gpu.plugins.module_utils.system import slurmd_log
from support.model_cluster import ADMIN, HEALTH, REPAIR, SLURM, STEPS, Cluster, invented_fault
from support.slurm_model import VERSIONS

SEQUENCES = int(os.environ.get("NODEMEND_SEQUENCES", 100))
NODES = 3
#: Mostly the first, so that several events meet on one node.
a_node = st.sampled_from([0, 0, 0, 1, 2])
#: Each event also lets the runs take some tasks, or few sequences would get as far as a resume.
tasks = st.integers(0, 4)


class Rollouts(RuleBasedStateMachine):
    """`Cluster` asserts on every restart, reboot, drain and resume. The rest is asserted here."""

    def __init__(self):
        super().__init__()
        self.root, self.runs = Path(tempfile.mkdtemp(dir="/dev/shm")), []

    @initialize(
        version=st.sampled_from(VERSIONS),
        kinds=st.lists(st.sampled_from(["drain", *STEPS]), min_size=NODES, max_size=NODES),
        size=st.sampled_from([1, 1, 2]),
        busy=st.sets(a_node),
    )
    def cluster_in_use(self, version, kinds, size, busy):
        self.cluster = Cluster(self.root, version, kinds, size)
        self.slurm, self.nodes = self.cluster.slurm, self.cluster.nodes
        for index in busy:
            self.slurm.start_job(self.nodes[index].name)
        self.runs = [self.cluster.run(self.nodes, nodemend_allow="reboot", nodemend_site_command="burn-in")]

    def _advance(self, tasks):
        for run in self.runs:
            run.advance(tasks)
        self.runs = [run for run in self.runs if not run.over]

    @precondition(lambda self: len(self.runs) < 2)
    @rule(
        hosts=st.sets(st.integers(0, NODES - 1), min_size=1) | st.just(range(NODES)),
        allow=st.sampled_from(["reboot", "reboot", "drain", None]),
        drain_timeout=st.sampled_from([3600, 0]),
        site_command=st.sampled_from(["burn-in", None]),
        tasks=tasks,
    )
    def another_run(self, hosts, allow, drain_timeout, site_command, tasks):
        policy = {"nodemend_allow": allow, "nodemend_drain_timeout": drain_timeout}
        nodes = [self.nodes[index] for index in sorted(hosts)]
        self.runs.append(self.cluster.run(nodes, nodemend_site_command=site_command, **policy))
        self._advance(tasks)

    @precondition(lambda self: self.runs)
    @rule(which=st.sampled_from([0, -1]), tasks=st.integers(1, 12))
    def one_run_goes_on(self, which, tasks):
        self.runs[which].advance(tasks)
        self._advance(0)

    @precondition(lambda self: self.runs)
    @rule(which=st.sampled_from([0, -1]), tasks=tasks)
    def controller_is_killed(self, which, tasks):
        self._advance(tasks)
        if self.runs:
            self.runs.pop(which).kill()

    @rule(index=a_node, epilog_fails=st.booleans(), tasks=tasks)
    def job_starts_or_ends(self, index, epilog_fails, tasks):
        node = self.nodes[index]
        if node.record.jobs:
            node.end_job(epilog_fails)
        else:
            self.slurm.start_job(node.name)
        self._advance(tasks)

    @rule(index=a_node, what=st.sampled_from(["drain", "down", "reboot"]), tasks=tasks)
    def admin_holds(self, index, what, tasks):
        node = self.nodes[index]
        if self.slurm.up and what == "reboot" and node.record.jobs:
            self.slurm.request_reboot(node.name)
        elif self.slurm.up:
            (self.slurm.set_down if what == "down" else self.slurm.drain)(node.name, "bad DIMM")
            node.holder = ADMIN
        self._advance(tasks)

    @rule(index=a_node, job_follows=st.booleans(), tasks=tasks)
    def admin_resumes(self, index, job_follows, tasks):
        self.nodes[index].admin_resumes()
        if job_follows:
            self.slurm.start_job(self.nodes[index].name)
        self._advance(tasks)

    @rule(index=a_node, how=st.sampled_from(["rejected", "unheard", "gone", "well"]), tasks=tasks)
    def next_start_of_slurmd_changes(self, index, how, tasks):
        self.nodes[index].next_start = how
        self._advance(tasks)

    @rule(index=a_node, tasks=tasks)
    def site_test_changes(self, index, tasks):
        self.nodes[index].passes_site_test ^= True
        self._advance(tasks)

    @rule(tasks=tasks, lasts=st.booleans())
    def slurmctld_fails_or_returns(self, tasks, lasts):
        self.slurm.up ^= True
        self._advance(tasks)
        self.slurm.up |= not lasts

    @rule(index=a_node, tasks=tasks)
    def node_crashes_or_times_out(self, index, tasks):
        node = self.nodes[index]
        if node.last_start in ("gone", "unheard"):
            node.time_out()
        elif node.next_start in ("well", "rejected") and "REBOOT_REQUESTED" not in node.record.flags:
            node.reboot(by_us=False)
        self._advance(tasks)

    @rule(index=a_node, tasks=tasks)
    def health_check_runs(self, index, tasks):
        self.nodes[index].health_check()
        self._advance(tasks)

    @invariant()
    def the_health_check_keeps_to_its_limit(self):
        assert len(self.cluster.held_by(HEALTH)) <= 1

    def teardown(self):
        try:
            # Hypothesis tears down after a failure too, and that failure is the one to show.
            if hasattr(self, "cluster") and sys.exception() is None:
                self._no_node_that_is_left_out_checks_out()
                self._faults_stop()
                self._repeating_the_run_returns_every_sound_node()
        finally:
            shutil.rmtree(self.root)

    def _no_node_that_is_left_out_checks_out(self):
        for node in self.nodes:
            assert node.holder != REPAIR or exit_code([node.check().status]) != 0

    def _faults_stop(self):
        """Remove every injected fault, but resume no node: nodemend must lift its own drains."""
        self.slurm.up = True
        for run in self.runs:
            run.kill()
        for node in self.nodes:
            node.next_start, node.passes_site_test = "well", True
            node.record.flags.discard("REBOOT_REQUESTED")
            if node.record.jobs:
                node.end_job(epilog_fails=False)
            if node.last_start != "well":
                node.start_slurmd()

    def _repeating_the_run_returns_every_sound_node(self):
        for _ in range(NODES + 1):
            run = self.cluster.run(self.nodes, nodemend_allow="reboot", nodemend_site_command="burn-in")
            run.advance(100)
            assert run.over
            if all(result["outcome"] in ("repaired", "untouched") for result in run.results.values()):
                break
        for node in self.nodes:
            if node.holder == HEALTH:
                # The health check waits for a dead run's lease to end.
                node.file(lease.PATH).unlink(missing_ok=True)
                node.health_check()
            assert not node.broken, run.results[node.name]
            assert node.holder in (ADMIN, SLURM) or not node.record.held, run.results[node.name]


def explore(sequences, **more):
    with invented_fault():
        chosen = settings(
            max_examples=sequences, stateful_step_count=20, suppress_health_check=list(HealthCheck), **more
        )
        run_state_machine_as_test(Rollouts, settings=chosen)


def test_the_promises_hold_whatever_happens_between_two_tasks():
    explore(SEQUENCES)


@pytest.mark.parametrize(
    ("owner", "guard", "without", "harm"),
    [
        (budget.Budget, "objection", None, "the budget is spent"),
        (slurmd_log, "failure_since", None, "resumed though its epilog failed"),
        (gate, "_unregistered", (), "resumed though its slurmd has not registered"),
        (site_test, "require_none_owed", None, "resumed though it failed the site's test"),
    ],
    ids=["budget", "epilog", "registration", "site test"],
)
def test_the_generator_finds_the_fault_when_its_guard_is_taken_out(monkeypatch, owner, guard, without, harm):
    monkeypatch.setattr(owner, guard, lambda *_: without)
    with pytest.raises(AssertionError, match=harm):
        explore(3000, phases=[Phase.generate], report_multiple_bugs=False)
