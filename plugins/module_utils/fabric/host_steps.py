"""The steps of the `fabric` module on a node, other than relaying a turn."""

from __future__ import annotations

import os
import signal
import socket
from collections.abc import Mapping
from typing import Any, Callable, NoReturn

from .. import waiting
from ..changes.error import RepairError
from ..formats.text import redacted
from ..maintenance import drain, lease
from ..maintenance.budget import Budget
from ..node import CannotLook, Node
from ..policy import Policy
from ..system import scheduler
from . import describe, hold, listener, relay, wire
from .member import Member


def jobs(node: Node, policy: Policy, thorough: bool) -> list[str]:
    """Between turns only the node itself is looked at, which spares slurmctld."""
    found = scheduler.job_steps(node) + scheduler.gpu_users(node, policy.nodemend_gpu_agents)
    states = drain.slurm_states(node, policy) if thorough and not found else []
    return found + (scheduler.slurm_jobs(node, states) if states else [])


def _as_daemon(server: socket.socket, work: Callable[[], None]) -> NoReturn:
    """Ansible waits for whatever keeps the module's output open."""
    try:
        os.setsid()
        os.chdir("/")
        waiting.heart.pipe = None
        os.closerange(3, server.fileno())
        os.closerange(server.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.alarm(listener.LIFETIME + 60)
        work()
    finally:
        os._exit(0)


def _listen(run: lease.Run, server: socket.socket, key: bytes, member: Member, patience: float) -> None:
    node = Node()
    run.policy.configure(node)
    ours = listener.Listener(node, server, key, run.host, member, lambda thorough: jobs(node, run.policy, thorough))
    was_stopped = ours.serve(patience)
    if not was_stopped and node.is_root and lease.is_ours(node, run):
        # The controller has died, and nobody else would give the node back.
        node.forget()
        hold.give_back(node, run)


def _start(node: Node, run: lease.Run, params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    busy = jobs(node, run.policy, thorough=True)
    if busy:
        return {"jobs": busy}
    in_service = run.policy.nodemend_allow and any(state.free for state in drain.slurm_states(node, run.policy))
    member = describe.describe(node, run.policy)
    if not check_mode:
        with listener.bind([run.policy.nodemend_fabric_tcp_port or 0]) as server:
            member.tcp_port, key = server.getsockname()[1], bytes.fromhex(params["key"])
            if not os.fork():
                _as_daemon(server, lambda: _listen(run, server, key, member, params["patience"]))
    return {"member": member.to_json(), "in_service": bool(in_service)}


def begin(node: Node, run: lease.Run, params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    """Describe the node, and start its listener unless it has jobs. Whatever fails, say if it is to be given back."""
    answer: dict[str, Any] = {}
    if node.is_root:
        answer.update(held=hold.is_held(node), holder=lease.holder_of(node) if lease.is_taken(node) else None)
    try:
        return {**answer, **(_start(node, run, params, check_mode) if params["patience"] else {})}
    except CannotLook as error:
        return {**answer, "error": redacted(str(error))}


def take_hold(node: Node, run: lease.Run, params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    if not node.is_root:
        raise RepairError("a drain needs root")
    try:
        done = hold.take(node, run, Budget(**params["budget"]), params["dead"])
    except drain.Withheld as reason:
        return {"withheld": str(reason)}
    return {"changes": [{"summary": each} for each in done]}


def end(node: Node, run: lease.Run, params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    """Give the node back, and end a listener that the relay could not reach."""
    try:
        done = hold.give_back(node, run, params["dead"]) if params["held"] and node.is_root else []
    finally:
        if params["tcp_port"]:
            relay.stop([wire.Contact(run.host, ["127.0.0.1"], [params["tcp_port"]])], bytes.fromhex(params["key"]))
    return {"changes": [{"summary": each} for each in done]}


def take_step(node: Node, params: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    run = lease.Run.from_json(params["run"])
    run.policy.configure(node)
    step = {"begin": begin, "hold": take_hold, "end": end}[params["step"]]
    return step(node, run, params, check_mode)
