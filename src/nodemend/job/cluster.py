"""Who is asked about a job: this machine, and through Ansible the hosts of the target."""

import dataclasses
import types
import typing
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs import questions
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import (
    Found,
    Lookup,
    Statement,
    Witness,
    packed,
    unpacked,
)
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node as Machine
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from nodemend.errors import BadInput
from nodemend.report import Node
from nodemend.target import Target

if TYPE_CHECKING:
    from nodemend.run.ansible import Ansible

#: The first host usually has Slurm. Each further round asks this many times more.
_WIDENING = 16
#: Above any uid or time, and below what a date can hold.
_LARGEST_NUMBER = 1 << 34


class Reply(NamedTuple):
    #: As in a check's report. It has `error` if the host gave no answer.
    node: Node
    #: By the job's id.
    seen: dict[str, Witness]
    sparing: Sequence[str] = ()


def _typed(kind: Any, data: Any) -> Any:
    """`data` as `kind`, or a ValueError. A host is not trusted to send what it should."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:
        return None if data is None else _typed(inner[0], data)
    if origin is list and isinstance(data, list):
        return [_typed(inner[0], each) for each in data]
    if origin is dict and isinstance(data, dict):
        return {key: _typed(inner[1], each) for key, each in data.items()}
    if dataclasses.is_dataclass(kind) and isinstance(kind, type) and isinstance(data, dict):
        return kind(**{name: _typed(hint, data.get(name)) for name, hint in typing.get_type_hints(kind).items()})
    if type(data) is not kind or (kind is int and abs(data) > _LARGEST_NUMBER):
        raise ValueError("it does not follow the schema")
    return data


class Cluster:
    def __init__(self, target: Target, policy: Policy) -> None:
        self.target, self.here = target, Machine()
        policy.configure(self.here)
        #: The host that Slurm was asked through. None if it was asked here.
        self.through: str | None = None

    @cached_property
    def _ansible(self) -> "Ansible":
        from nodemend.run.ansible import Ansible  # A user on a login node needs none.

        return Ansible(self.target)

    @cached_property
    def hosts(self) -> list[str]:
        return [] if self.target.is_local else self._ansible.hosts()

    def _play(self, asked: Mapping[str, object], kind: Any) -> dict[str, tuple[Node, Any]]:
        """Each host's entry in a report, and its answer as `kind`, or None."""
        from nodemend.run.follow import Fleet
        from nodemend.run.progress import Progress

        fleet, answers = Fleet(), {}
        variables = {"__nodemend_questions": {host: packed(question) for host, question in asked.items()}}
        with Progress("check") as progress:
            for event in self._ansible.play("job", variables, list(asked)):
                fleet.take(event)
                if event.get("node", {}).get("findings"):
                    progress.take(event, len(asked), 0)
                if "job" in event:
                    answers[event["host"]] = event["job"]
        replies = {}
        for node in fleet.results(self._ansible.cut_short or "Ansible gave no result", with_outcome=False):
            try:
                replies[node["name"]] = (node, _typed(kind, unpacked(answers[node["name"]])))
            except (KeyError, ValueError):
                replies[node["name"]] = ({"error": "its answer cannot be used", **node}, None)
        return replies

    def _find_through_hosts(self, job: str) -> Found:
        """The first host whose Slurm answers has the last word."""
        waiting, size, problems = self.hosts, 1, {}
        while waiting:
            replies = self._play({host: {"id": job} for host in waiting[:size]}, Lookup)
            for host, (node, answer) in replies.items():
                if answer and answer.found and answer.found.jobs:
                    self.through = host
                    return typing.cast(Found, answer.found)
                if answer and answer.answered:
                    raise BadInput(f"asked through {host}: {answer.problem}")
                problems[host] = (bool(answer and answer.has_slurm), answer.problem if answer else node["error"])
            # A controller that is down is down for all, and each try waits for it.
            if sum(has_slurm for has_slurm, _ in problems.values()) > 1:
                break
            waiting, size = waiting[size:], size * _WIDENING
        if not problems:
            raise BadInput("this machine cannot ask Slurm, and the target has no host")
        host = max(problems, key=lambda host: problems[host][0])
        raise BadInput(f"neither this machine nor a host of the target can ask Slurm; {host}: {problems[host][1]}")

    def find(self, job: str) -> Found:
        answer = questions.look_up(self.here, job)
        if answer.found:
            return answer.found
        if not answer.answered and not self.target.is_local:
            return self._find_through_hosts(job)
        hint = "" if answer.has_slurm else " on this machine; run this on a login node, or give the cluster with -i"
        raise BadInput(answer.problem + hint)

    def ask(self, asked: Mapping[str, object]) -> dict[str, Reply]:
        replies = self._play(asked, Statement) if asked else {}
        return {
            host: Reply(node, told.seen, told.sparing) if told else Reply(node, {})
            for host, (node, told) in replies.items()
        }

    def own_names(self, hosts: Sequence[str]) -> dict[str, str]:
        """The host for each name that just one of them has."""
        replies = self._play({host: {"names": True} for host in hosts}, list[str]) if hosts else {}
        claims = [(name, host) for host, (_, names) in replies.items() for name in set(names or ())]
        times = Counter(name for name, _ in claims)
        return {name: host for name, host in claims if times[name] == 1}
