"""Make changes live: reload and restart, each once, and roll back the files if a service then fails."""

from __future__ import annotations

import time
from collections.abc import Iterable

from .. import disruption
from ..changes import journal, snapshot, writer
from ..changes.error import RepairError
from ..node import CannotLook, Node
from ..system import containers, host, slurm, slurm_restart, systemd

#: Seconds. Two such waits, the second with the old files restored, fit in Slurm's default SlurmdTimeout of 300 s.
START_TIMEOUT = 90
#: Seconds that a daemon must stay up. One that rejects its configuration often gets as far as "active" first.
MIN_UPTIME = 1.0
_VERBS = ("reload", "start", "restart")
#: What others depend on comes first, and slurmd, which lets jobs in, last.
_ORDER = {"munge": -2, "containerd": -1, "slurmd": 1}


def ordered(steps: Iterable[str]) -> list[str]:
    """The steps to run here, with one per unit: a restart covers a start and a reload."""
    steps = list(steps)
    verbs: dict[str, str] = {}
    for verb, _, unit in (step.partition(":") for step in steps):
        if verb in _VERBS:
            verbs[unit] = max(verb, verbs.get(unit, verb), key=_VERBS.index)
    units = [f"{verbs[unit]}:{unit}" for unit in sorted(verbs, key=lambda unit: _ORDER.get(unit, 0))]
    return [step for step in (disruption.DAEMON_RELOAD, *units, disruption.SLURM_RECONFIGURE) if step in steps]


def describe(step: str) -> str:
    words = {disruption.DAEMON_RELOAD: "reload systemd's units", disruption.SLURM_RECONFIGURE: "reconfigure Slurm"}
    return words.get(step, step.replace(":", " "))


def _answers(node: Node, unit: str) -> bool:
    return slurm_restart.slurmd_answers(node) if unit == "slurmd" else containers.engine_answers(node, unit)


def _wait_for(node: Node, unit: str) -> None:
    deadline, seen, since = time.monotonic() + START_TIMEOUT, -1, 0.0
    while time.monotonic() < deadline:
        node.forget()
        service = systemd.service(node, unit)
        if service["ActiveState"] in ("failed", "inactive") or service["SubState"] == "auto-restart":
            if service["Type"] == "oneshot" and service["Result"] == "success":
                return
            raise RepairError("it stopped again")
        if service["ActiveState"] != "active" or service.pid != seen:
            seen, since = service.pid, time.monotonic()
        elif time.monotonic() - since >= MIN_UPTIME and _answers(node, unit):
            return
        time.sleep(MIN_UPTIME / 3)
    raise RepairError(f"it did not answer within {START_TIMEOUT} s")


def _systemctl_and_wait(node: Node, verb: str, unit: str) -> None:
    name = systemd.unit_name(unit)
    if verb != "reload":
        # This also clears the count of recent starts, of which Docker's unit allows three a minute.
        node.execute(["systemctl", "reset-failed", "--", name])
    writer.must(node, ["systemctl", verb, "--", name], START_TIMEOUT * 2)
    _wait_for(node, unit)


def _roll_back_files(node: Node, run: str, unit: str, since: float | None) -> list[str]:
    """Restore the files that the unit has never run with: this run's, and those written after it last started."""
    steps, restored = {f"{verb}:{unit}" for verb in _VERBS}, []
    for record in reversed(journal.readable(node)):
        for entry in reversed(list(record.entries)):
            if entry["kind"] != "file" or entry.get("undone") or not steps & set(entry["activation"]):
                continue
            never_loaded = since is not None and entry["boot_id"] == host.boot_id(node) and entry["monotonic"] > since
            if (record.run == run or never_loaded) and not snapshot.changed_since(
                snapshot.take(node, entry["path"]), entry
            ):
                snapshot.restore(node, entry)
                record.entries.remove(entry)
                record.save()
                restored.append(entry)
    writer.regenerate(node, restored)
    if any(disruption.DAEMON_RELOAD in entry["activation"] for entry in restored):
        writer.must(node, ["systemctl", "daemon-reload"])
    return [entry["path"] for entry in restored]


def _activate_or_roll_back(node: Node, run: str, verb: str, unit: str) -> None:
    before = systemd.service(node, unit)
    try:
        return _systemctl_and_wait(node, verb, unit)
    except (RepairError, CannotLook) as error:
        node.forget()
        log = "; ".join(systemd.last_words(node, unit, 8)[-8:]) or error
        failure = f"{unit} did not come back after a {verb}"
    restored = _roll_back_files(node, run, unit, before.started if verb == "restart" else None)
    if restored:
        failure += f", so {', '.join(restored)} went back to the old state"
    if restored or before.running:
        try:
            node.forget()
            # After a failed reload the daemon may still serve its containers, and a restart would end them.
            still_up = systemd.service(node, unit).running
            _systemctl_and_wait(node, verb if still_up else "start", unit)
            failure += "; it runs again"
        except (RepairError, CannotLook):
            failure += "; it is still down"
    raise RepairError(f"{failure}. Its log: {log}")


def perform(node: Node, run: str, step: str) -> None:
    if step == disruption.DAEMON_RELOAD:
        writer.must(node, ["systemctl", "daemon-reload"])
    elif step == disruption.SLURM_RECONFIGURE:
        writer.must(node, [slurm.scontrol(node), "reconfigure"], START_TIMEOUT, slurm.environment(node))
        # From 23.11 the daemons execute themselves again.
        if systemd.service(node, "slurmd").running:
            _wait_for(node, "slurmd")
    else:
        verb, _, unit = step.partition(":")
        _activate_or_roll_back(node, run, verb, unit)
