"""The model of Slurm that the state machine relies on, against real slurmctld and slurmd."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import slurm_node
from lab import LabError, NodeSpec, wait_until
from support.slurm_model import SlurmModel

IMAGES = {"22.05": "debian12", "24.11": "debian13"}
CONF = {
    "Epilog": "/etc/slurm/epilog",
    "RebootProgram": "/bin/true",
    "TmpFS": "/scratch",
}
#: One for each transition that a repair depends on.
STORIES = [
    "job drain failed_epilog give_back",
    "job drain resume failed_epilog give_back",
    "job failed_epilog job resume resume",
    "drain rejected give_back restart resume",
    "rejected resume restart drain resume",
    "drain reboot resume reboot resume",
    "down drain outage job resume",
    "job drain request_reboot resume end",
]
EVENTS = ["job", "end", "failed_epilog", "drain", "down", "resume", "resume", "restart", "rejected", "reboot"]
SEED, RANDOM_EVENTS = 20261225, 14


class Both:
    """Puts each event to the model and to the real cluster."""

    def __init__(self, node, version):
        self.node, self.name, self.model = node, node.name, SlurmModel(version, [node.name])
        self.record = self.model.nodes[self.name]
        node.put("/etc/slurm/epilog", "#!/bin/sh\n! test -e /tmp/fail\n", mode=0o755)
        # The lab lets slurm.conf overrule the hardware, and then no registration is ever rejected.
        node.run("sed -i '/^SlurmdParameters/d; s/CPUs=4/CPUs=1 TmpDisk=1/' /etc/slurm/slurm.conf")
        node.run("ln -s /tmp /scratch && systemctl restart slurmctld slurmd")
        assert self.version() == version

    def version(self):
        return self.node.output("scontrol --version").split()[1][:5]

    def real(self):
        (state,) = slurm_node.parse_all(self.node.output(f"scontrol show node {self.name}"))
        return state

    def _update(self, settings):
        return self.node.succeeds(f"scontrol update NodeName={self.name} {settings}")

    def job(self):
        if self.record.jobs:
            return
        starts = self.model.start_job(self.name)
        self.node.run("sbatch -o /dev/null --no-requeue --wrap 'sleep 600'", user="researcher")
        if starts:
            self.node.wait_for("pgrep -fx 'sleep 600'")
        else:
            assert self.node.output("sleep 1.5; squeue -ho %T; scancel -u researcher") == "PENDING"

    def end(self, epilog_fails=False):
        if not self.record.jobs:
            return
        logged = self.model.end_job(self.name, epilog_fails)
        self.node.run(
            f": >/var/log/slurm/slurmd.log; {'touch' if epilog_fails else 'rm -f'} /tmp/fail; scancel -u researcher"
        )
        self.node.wait_for('test -z "$(squeue -h)"')
        if logged:
            self.node.wait_for(r"grep -q 'error: \[job [0-9]*\] epilog failed status=1:0' /var/log/slurm/slurmd.log")
        self.node.run("rm -f /tmp/fail")

    def failed_epilog(self):
        self.end(epilog_fails=True)

    def drain(self):
        self.model.drain(self.name, "nodemend: repair")
        assert self._update("State=DRAIN Reason='nodemend: repair'")

    def down(self):
        self.end()
        self.model.set_down(self.name, "bad DIMM")
        assert self._update("State=DOWN Reason='bad DIMM'")

    def give_back(self):
        self.resume("resumed by nodemend")

    def resume(self, reason=None):
        accepted = self.model.resume(self.name, reason)
        assert self._update("State=RESUME" + (f" Reason='{reason}'" if reason else "")) == accepted
        if accepted:
            # 24.11 waits for the next ping, which the model leaves out.
            self.restart("/scratch")

    def request_reboot(self):
        self.model.request_reboot(self.name)
        self.node.run(f"scontrol reboot {self.name}")

    def restart(self, scratch="/tmp", options=""):
        """Also shows that each start of slurmd changes SlurmdStartTime."""
        if scratch != "/scratch":
            self.node.run(f"ln -sfn {scratch} /scratch")
        before = self.real().slurmd_started
        self.node.put("/etc/default/slurmd", f'SLURMD_OPTIONS="{options}"\n')
        self.node.run(f"sleep {2.1 if options else 1}; systemctl reset-failed; systemctl restart slurmd")
        wait_until(lambda: self.real().slurmd_started != before, "the registration")
        self.model.register(self.name, self.node.output("readlink /scratch") == "/tmp", rebooted=bool(options))

    def rejected(self):
        self.restart("/proc")

    def reboot(self):
        """`slurmd -b` reports a boot, which a container cannot have."""
        self.end()
        self.restart(options="-b")
        # Slurm rounds times to seconds, so it could take this slurmd's next registration for one more boot.
        self.restart()

    def outage(self):
        self.node.run("systemctl restart slurmctld")
        self.restart()

    def seen(self):
        real = self.real()
        # Slurm may add the figures to its reason.
        return (real.base, real.flags, real.reason.partition(" (")[0])

    def expected(self):
        base, *flags = self.record.state.split("+")
        return (base, frozenset(flags), self.record.reason)


def play(node, version):
    both, chance = Both(node, version), random.Random(SEED)
    events = [*" ".join(STORIES).split(), *chance.choices(EVENTS, k=RANDOM_EVENTS)]
    for done, event in enumerate(events, 1):
        getattr(both, event)()
        with suppress(LabError):  # slurmd's messages travel on their own.
            wait_until(lambda: both.seen() == both.expected(), "Slurm to agree", 20)
        assert both.seen() == both.expected(), f"Slurm {version}, after {events[:done][-6:]}"


@pytest.fixture
def nodes(start_lab):
    specs = [
        NodeSpec(image, image=image, slurm=["controller", "compute"], slurm_conf=CONF) for image in IMAGES.values()
    ]
    return start_lab(*specs)


def test_the_model_and_real_slurm_agree_after_every_event(nodes):
    with ThreadPoolExecutor() as pool:
        played = [pool.submit(play, nodes[image], version) for version, image in IMAGES.items()]
    for each in played:
        each.result()
