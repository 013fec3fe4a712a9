"""Raise the limit on locked memory: for logins, for a unit, in daemon.json, and against Slurm's propagation."""

from __future__ import annotations

from collections.abc import Sequence

from ...changes import docker as daemon_json
from ...changes import edits, slurm_files
from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats import dropin, rlimit, slurm_conf
from ...system import docker, limits, slurm
from . import read as logins


def raise_logins(writer: Writer) -> None:
    node, least = writer.node, writer.policy.memlock_limit
    if limits.ceiling(node) < least:
        raise RepairError(f"this node is a container in which no limit can go above {limits.ceiling(node)}")
    for path, text in logins.plan(node, least).items():
        why = "apply limits.conf to logins" if path.startswith("/etc/pam.d/") else f"raise the login limit to {least}"
        writer.write(path, text, why)


def raise_unit(writer: Writer, unit: str, limit: str, activation: Sequence[str]) -> None:
    if rlimit.from_unit(limit) is None:
        raise RepairError(f"systemd would ignore LimitMEMLOCK={limit}; give `infinity`, a size or SOFT:HARD")
    text = f"{dropin.HEADER}[Service]\nLimitMEMLOCK={limit}\n"
    path = limits.drop_in(writer.node, unit)
    with edits.noted(writer, path, f"memlock.{unit}"):
        writer.write(path, text, f"set LimitMEMLOCK={limit} for {unit}", activation=activation)


def raise_docker_default(writer: Writer, soft: int, hard: int) -> None:
    config = docker.config(writer.node)
    # dockerd reads these keys in any case, so keep the spelling that the file has.
    spelt = {key.lower(): key for key in config.get("default-ulimits", "memlock") or {}}
    wanted = {"Soft": soft, "Hard": hard}
    options: dict[tuple[str, ...], object] = {
        ("default-ulimits", "memlock", spelt.get(key.lower(), key)): value for key, value in wanted.items()
    }
    with edits.noted(writer, config.path, "memlock.docker"):
        daemon_json.set_options(writer, options, "raise Docker's default memlock limit", [f"restart:{docker.UNIT}"])


def stop_propagation(writer: Writer, activation: Sequence[str]) -> None:
    node, config = writer.node, slurm.config(writer.node)
    if config is None or config.path is None or config.cached:
        raise RepairError("this node has no slurm.conf of its own; change the controller's")
    if not slurm_conf.propagates_memlock(config.settings):
        return
    line = slurm_conf.deciding(config.settings)
    path = line.path if line else config.path

    text = slurm_conf.without_memlock(node.read(path) or "", line)
    slurm_files.write(writer, path, text, "keep the submit host's limit out of jobs", activation, "memlock.propagation")
