"""The lock that keeps two runs off one node. It is a lease, so a dead run does not strand the node."""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .. import waiting
from ..changes import atomic, store
from ..changes.error import RepairError
from ..changes.journal import Journal
from ..formats.text import redacted
from ..node import Node
from ..policy import Policy

PATH = f"{store.DIRECTORY}/lock.json"
_STEP_LOCK = f"{store.DIRECTORY}/step.lock"
#: Every step renews the lease. Between two steps a host may wait for its batch to drain or to reboot.
GRACE = 1800
#: How long a new run waits for a step that a dead run left running, such as apt.
STEP_WAIT = 900


class Run(NamedTuple):
    """One `ansible-playbook` process, and the policy it has for this node."""

    id: str
    policy: Policy
    controller: str = ""
    pid: int = 0
    #: The areas that it repairs. The journal records them, because undoing the run brings their faults back.
    areas: Sequence[str] = ()
    #: When it began, by the controller's clock and so the same for all hosts. Empty if the caller does not say.
    started: str = ""
    #: This node's name in the inventory. One node may be listed under several names.
    host: str = ""
    #: Who started it, as `USER@CONTROLLER`.
    by: str = ""

    def signed(self, text: str, room: int) -> str:
        """`text` and then who started the run and why, within `room` characters. Each keeps at least half of them."""
        signature = redacted(": ".join(filter(None, (self.by and f"by {self.by}", self.policy.nodemend_reason))))
        if not signature:
            return text[:room]
        return f"{text[: max(room // 2, room - len(signature) - 2)]}, {signature}"[:room]

    @property
    def signature(self) -> dict[str, str]:
        """Who started the run and why, as far as that is known."""
        return {key: text for key, text in (("by", self.by), ("reason", self.policy.nodemend_reason)) if text}

    def describe_in(self, journal: Journal) -> None:
        journal.note(self.areas)
        journal.date(self.started)
        journal.document.update(self.signature)

    @classmethod
    def from_json(cls, run: Mapping[str, Any], private: Mapping[str, Any] | None = None) -> Run:
        if not run.get("id"):
            raise RepairError("`run` needs an `id`; pass the maintenance role's `maintenance_run`")
        policy = Policy({**(run.get("policy") or {}), **(private or {})})
        controller, pid = run.get("controller", ""), int(run.get("pid", 0))
        areas, started, host = run.get("areas", ()), run.get("started", ""), run.get("host", "")
        return cls(str(run["id"]), policy, controller, pid, areas, started, host, str(run.get("by", "")))


class Locked(RepairError):
    def __init__(self, holder: Mapping[str, Any], path: str = PATH) -> None:
        until = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(holder["expires"]))
        super().__init__(
            f"run {holder['run']} (process {holder['pid']} on {holder['controller'].partition('/')[0]}) "
            f"holds this node until {until}; if that run is dead, remove {path}"
        )
        self.holder = holder


class DuplicateHost(RepairError):
    """The inventory lists this node twice, and this run is working on it under the other name."""


def holder_of(node: Node) -> dict[str, Any] | None:
    return store.load(node, PATH, run=str, controller=str, pid=int, expires=int)


@contextlib.contextmanager
def _step_lock(node: Node) -> Iterator[None]:
    """Allow one step at a time. The kernel releases the lock even if the process is killed."""
    store.make_directory(node)
    # A root-only file, because anyone who can open it can hold it.
    descriptor = os.open(store.locate(node, _STEP_LOCK), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + STEP_WAIT
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise RepairError("a step of another run is still at work on this node") from None
                waiting.heart.beat()
                time.sleep(0.2)
        yield
    finally:
        os.close(descriptor)


def _renew(node: Node, run: Run) -> None:
    policy = run.policy
    may_take_long = policy.nodemend_allow or any(check.role for check in policy.site_checks.values())
    waits = policy.nodemend_drain_timeout + policy.nodemend_reboot_timeout if may_take_long else 0
    lease = {"run": run.id, "controller": run.controller, "pid": run.pid, "host": run.host}
    store.save(node, PATH, {**lease, "expires": int(time.time()) + GRACE + waits})


def _refuse_if_taken(node: Node, ours: Sequence[str]) -> None:
    holder = holder_of(node)
    if holder and holder["run"] not in ours and holder["expires"] > time.time():
        raise Locked(holder, store.place(node, PATH))


def acquire(node: Node, run: Run, dead: Sequence[str] = ()) -> None:
    """Take the lease. `dead` lists runs that the controller has seen to be over."""
    _refuse_if_taken(node, (run.id, *dead))
    with _step_lock(node):
        _refuse_if_taken(node, (run.id, *dead))
        holder = holder_of(node)
        if holder and holder["run"] == run.id and not is_ours(node, run):
            raise DuplicateHost(f"this is the same node as {holder['host']}, and is being worked on under that name")
        _renew(node, run)


def is_taken(node: Node) -> bool:
    holder = holder_of(node)
    return holder is not None and holder["expires"] > time.time()


def _is_step_at_work(node: Node) -> bool:
    try:
        with open(store.locate(node, _STEP_LOCK), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def last_use(node: Node) -> int | None:
    """A value that changes whenever a run takes the node or gives it up. None while one has it, or is at work."""
    if node.machine.exists(store.place(node, PATH)) or _is_step_at_work(node):
        return None
    status = node.machine.stat(store.place(node, store.DIRECTORY))
    return status.st_mtime_ns if status else 0


def is_ours(node: Node, run: Run) -> bool:
    holder = holder_of(node)
    return holder is not None and holder["run"] == run.id and holder.get("host", run.host) == run.host


@contextlib.contextmanager
def held(node: Node, run: Run, check_mode: bool = False) -> Iterator[None]:
    """Work under the lease for one step, and renew it."""
    if check_mode:
        yield
        return
    with _step_lock(node):
        _refuse_if_taken(node, (run.id,))
        # Without a pid this is a module used outside the maintenance role, which leaves no lease behind.
        if run.pid:
            if not is_ours(node, run):
                raise RepairError(f"run {run.id} no longer holds this node")
            # If the disk is full, go on under the existing lease, so that the node can still be resumed.
            with contextlib.suppress(OSError):
                _renew(node, run)
        yield


def release(node: Node, run: Run) -> None:
    if is_ours(node, run):
        atomic.remove(store.locate(node, PATH))
