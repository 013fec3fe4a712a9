"""The marker: a file on the node that exists while nodemend has the node out of service."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from ..changes import atomic, store
from ..node import Node

PATH = f"{store.DIRECTORY}/maintenance.json"


@dataclass
class Marker:
    """A marker from an earlier release may lack a key, so each default is the cautious value."""

    run: str
    #: The boot in which the node was taken out.
    boot_id: str
    task: str
    #: The findings that were to be repaired.
    ids: list[str]
    #: Statuses and counts from before the work.
    baseline: dict[str, Any]
    #: When `run` began to wait for jobs.
    since: float = 0
    disruption: str = "drain"
    #: The names under which it was drained, whether or not the schedulers' daemons still run.
    slurm: list[str] = field(default_factory=list)
    kubernetes: str | None = None
    #: A reason with our tag that was there before this marker. Slurm can keep an old reason when it drains a node
    #: itself, so a drain with exactly this reason is not treated as ours.
    disowned: str | None = None
    #: The kubelets that ran before the work, and must run again.
    kubelets: list[str] = field(default_factory=list)
    #: Whether anything was done that needs an empty node.
    disrupted: bool = True
    rebooted_from: str | None = None
    #: What Slurm knew of slurmd before its restart; see `registration.py`.
    registration: dict[str, Any] | None = None
    #: Whether nodemend_site_command was started and has not passed.
    site_test_owed: bool = False
    #: The last failure of a prolog or epilog before the drain, as slurmd logged it.
    logged_before: str | None = None
    #: A prolog or epilog failure during our drain: the reason that Slurm would otherwise have drained the node with.
    condemned: str | None = None
    failure: str | None = None

    def save(self, node: Node) -> None:
        save(node, {key: value for key, value in asdict(self).items() if value is not None})


def read(node: Node) -> Marker | None:
    document = load(node)
    if document is None:
        return None
    # A marker from an earlier release lacks this key, so infer it from the text of the failure.
    document.setdefault("site_test_owed", "nodemend_site_command failed" in str(document.get("failure")))
    return Marker(**{each.name: document[each.name] for each in fields(Marker) if each.name in document})


def load(node: Node) -> dict[str, Any] | None:
    return store.load(node, PATH, run=str, boot_id=str, task=str, ids=list, baseline=dict)


def save(node: Node, marker: dict[str, Any]) -> None:
    store.save(node, PATH, marker, mode=0o644)


def clear(node: Node) -> None:
    atomic.remove(node.locate(PATH))
