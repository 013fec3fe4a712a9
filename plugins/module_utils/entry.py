"""What every module in library/ does around its one call into module_utils."""

from __future__ import annotations

import json
import os
import sys
import typing
from collections.abc import Mapping
from typing import Any, Callable

from . import launch
from .changes.error import RepairError
from .formats.text import redacted
from .node import CannotLook, Node
from .policy import PolicyError
from .system import intended

Spec = typing.Mapping[str, typing.Mapping[str, Any]]  # Python 3.8 cannot subscript the one from collections.abc.
PRIVATE: Spec = {"private": {"type": "dict", "no_log": True}}
RUN: Spec = {"run": {"type": "dict", "required": True}, **PRIVATE}
_EXPECTED = (RepairError, CannotLook, PolicyError, OSError)
Work = Callable[[Node, typing.Dict[str, Any], bool], typing.Dict[str, Any]]


def serve(spec: Spec, work: Work) -> None:
    """Exit with the result of `work(node, params, check_mode)`, or with one clear line."""
    if launch.request:
        sys.exit(_in_bundle(launch.request, work))
    launch.supervised(lambda: _in_ansible(spec, work))


def _result(work: Work, params: dict[str, Any], check_mode: bool, diff: bool) -> dict[str, Any]:
    try:
        result = work(Node(), params, check_mode)
    except _EXPECTED as error:
        made = list(error.changes) if isinstance(error, RepairError) else []
        return {"failed": True, "msg": redacted(str(error)), "changed": bool(made), "changes": made}
    changes = result.get("changes")
    if changes is not None:
        result["changed"] = bool(changes)
        if diff:
            result["diff"] = [{"prepared": change.get("diff") or f"{change['summary']}\n"} for change in changes]
    return result


def _in_bundle(request: str, work: Work) -> int:
    # As AnsibleModule does. A home on NFS is often closed to root, and the tools that we run would fail in it.
    if not os.access(".", os.R_OK):
        os.chdir("/")
    result = _result(work, **json.loads(request))
    print(json.dumps(result))
    return int("failed" in result)


def _in_ansible(spec: Spec, work: Work) -> None:
    from ansible.module_utils.basic import AnsibleModule

    module = AnsibleModule(argument_spec=dict(spec), supports_check_mode=True)
    result = _result(work, module.params, module.check_mode, module._diff)
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


def serve_writer(spec: Spec, apply: Callable[..., Mapping[str, Any] | None]) -> None:
    """Serve a module that changes the node by `apply(writer, **options)`, as part of the run given in `run`."""
    from .changes.writer import Writer
    from .maintenance import lease  # Here, so that the check module does not compile them.

    def work(node: Node, params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
        run = lease.Run.from_json(params["run"], params["private"])
        run.policy.configure(node)
        node = intended.node_for(node, run.policy, writable=not check_mode)
        with lease.held(node, run, check_mode):
            writer = Writer(node, run.policy, run.id, check_mode)
            run.describe_in(writer.journal)
            try:
                with writer:
                    more = apply(writer, **{name: params[name] for name in spec})
            except _EXPECTED as error:
                # Packages and live state are not rolled back, so the user must learn of them.
                failure = RepairError(str(error))
                failure.changes = [] if check_mode else writer.changes
                raise failure from error
        return {**(more or {}), "changes": writer.changes}

    serve({**spec, **RUN}, work)
