"""`make demo`: a job gets the wrong limit on one of two real Slurm nodes, and nodemend finds and repairs that."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.text import Text

from lab import ContainerLab, LabError, Node, NodeSpec

#: In KiB. A container cannot go higher, so here it stands for `unlimited`.
WANTED, PLANTED = 8192, 64
NODES = (
    NodeSpec("gpu01", slurm=("controller", "compute"), slurm_conf={"PropagateResourceLimitsExcept": "MEMLOCK"}),
    NodeSpec("gpu02", slurm=("compute",)),
)
FAULTS = {
    "/etc/systemd/system/slurmd.service.d/override.conf": f"[Service]\nLimitMEMLOCK={PLANTED}K\n",
    "/etc/security/limits.d/10-site.conf": f"@researcher - memlock {PLANTED}\n",
    "/etc/security/limits.d/99-usual-advice.conf": f"* - memlock {WANTED}\n",
}
JOB = "srun -N2 bash -c 'echo $(hostname) $(ulimit -l)' | sort"
QUEUE = "squeue --name=training --format='%.5i %.10j %.12u %.9T %.7N'"
#: Seconds to leave each result on a terminal before the next step scrolls it away.
READING_TIME = 2

console = Console(highlight=False)


def step(title: str, explanation: str, pause: bool = True) -> None:
    if pause and console.is_terminal:
        time.sleep(READING_TIME)
    console.print()
    console.rule(Text(title, "bold"), align="left", style="cyan")
    console.print(Text(explanation, "dim"), end="\n\n")


def prompt(who: str, command: str) -> None:
    console.print(Text.assemble((f"{who}$ ", "cyan"), (command, "bold")), soft_wrap=True)


def expect(what: str, seen: object, wanted: object) -> None:
    """The demo is also a test: it stops rather than narrate something that did not happen."""
    if seen != wanted:
        raise LabError(f"{what}: expected {wanted}, got {seen}")


def as_researcher(node: Node, command: str) -> str:
    prompt(f"researcher@{node.name}", command)
    return node.run(command, user="researcher").stdout.rstrip()


def show_job_limits(node: Node, expected: dict[str, int]) -> None:
    lines = as_researcher(node, JOB).splitlines()
    for line in lines:
        low = int(line.split()[1]) < WANTED
        note = "   <- too little for RDMA: NCCL would stop in ibv_reg_mr" if low else ""
        console.print(Text.assemble((line, "red" if low else "green"), (note, "dim")))
    expect("the job's limits", lines, [f"{name} {limit}" for name, limit in expected.items()])


def nodemend(lab: ContainerLab, *arguments: str, exit_code: int) -> None:
    words = [*arguments, "-i", lab.inventory.name]
    prompt("admin", shlex.join(["nodemend", *words]))
    program = Path(sys.executable).with_name("nodemend")
    done = subprocess.run([program, *words], cwd=lab.directory, stdin=subprocess.DEVNULL, check=False)
    expect(f"the exit code of `nodemend {arguments[0]}`", done.returncode, exit_code)


def make_healthy(lab: ContainerLab) -> None:
    """Leave nothing to report but what the demo plants."""
    for node in lab:
        node.put("/etc/systemd/logind.conf.d/jobs.conf", "[Login]\nRemoveIPC=no\n")
        node.run("systemctl try-restart systemd-logind")
    variables = lab.directory / "group_vars" / "all.yml"
    variables.parent.mkdir()
    variables.write_text(f"memlock_limit: {WANTED}\n")


def break_node(lab: ContainerLab) -> None:
    for path, text in FAULTS.items():
        lab["gpu02"].put(path, text)
        console.print(Text.assemble(f"gpu02:{path}  ", (text.splitlines()[-1], "yellow")), soft_wrap=True)
    lab["gpu02"].run("systemctl daemon-reload && systemctl restart slurmd")
    lab["gpu01"].run("sbatch -J training -w gpu02 -o /dev/null --wrap 'exec sleep 3600'", user="researcher")
    lab["gpu02"].wait_for("pgrep -u researcher -x sleep")


def play(lab: ContainerLab) -> None:
    login = lab["gpu01"]
    step("2. Break gpu02", "Two old settings hold its limit down. Someone has tried the usual advice, which loses.")
    break_node(lab)

    step("3. A job gets the wrong limit", "Lockable memory in KiB, as each node gives it to a job.")
    show_job_limits(login, {"gpu01": WANTED, "gpu02": PLANTED})

    step("4. Check", "This changes nothing.")
    nodemend(lab, "check", exit_code=1)

    step("5. Repair", "A training job is running on gpu02, and must survive.")
    nodemend(lab, "repair", "--yes", exit_code=0)

    step("6. Check again", "The same checks, on what is live now.")
    nodemend(lab, "check", exit_code=0)

    step("7. The job is fixed", "And the training job never noticed.")
    show_job_limits(login, {"gpu01": WANTED, "gpu02": WANTED})
    queue = as_researcher(login, QUEUE)
    console.print(Text(queue))
    expect(
        "the training job", ("RUNNING" in queue, lab["gpu02"].succeeds("pgrep -u researcher -x sleep")), (True, True)
    )


def main() -> None:
    step(
        "1. Start two nodes",
        "Containers with real systemd, SSH, munge and Slurm. The first run builds their image, which takes a few "
        f"minutes. A container cannot lock more than {WANTED} KiB, so that is this inventory's memlock_limit; on real "
        "nodes the default is unlimited.",
        pause=False,
    )
    with ContainerLab(*NODES) as lab:
        make_healthy(lab)
        console.print(f"gpu01 and gpu02 run {lab['gpu01'].output('sinfo --version')}.")
        play(lab)
    console.print(Text.assemble(("\nDone. ", "bold green"), "The nodes are removed. To check this machine:"))
    prompt("", f"{os.path.relpath(Path(sys.executable).with_name('nodemend'))} check")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        raise SystemExit(f"demo: {error}") from None
    except KeyboardInterrupt:
        raise SystemExit("demo: interrupted; the nodes are removed") from None
