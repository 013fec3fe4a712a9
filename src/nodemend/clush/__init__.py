"""`check --via clush`: Ansible reads the inventory, and ClusterShell carries the check to the nodes."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import count, first_few, redacted
from ansible_collections.nodemend.gpu.plugins.plugin_utils import bundle, deadlines, result
from nodemend.clush.login import Login
from nodemend.clush.transport import Reply, Transport
from nodemend.clush.tree import Tree
from nodemend.errors import BadInput, warn
from nodemend.report import Node
from nodemend.run.ansible import Ansible
from nodemend.run.follow import follow
from nodemend.run.progress import Progress

_NAMED = 3


def _read_inventory(ansible: Ansible, variables: Mapping[str, object], gateways: Sequence[str]) -> dict[str, Any]:
    events = list(ansible.play("logins", {**variables, "__nodemend_gateways": list(gateways)}))
    for event in events:
        if event["event"] == "failed":
            raise BadInput(" ".join(str(event["msg"]).split()))
        if "logins" in event:
            return dict(json.loads(event["logins"]))
    return {"names": [], "policies": [], "logins": {}}


def _answer(reply: Reply) -> dict[str, Any]:
    """In the form that the action plugin `check` gets it."""
    answer = bundle.answer(reply.out)
    if answer and answer.get("failed"):
        return {"error": redacted(str(answer.get("msg") or "the check failed"))}
    return answer if answer and "node" in answer else {"error": reply.complaint, "lost": reply.is_lost}


def _warn_of_others(logins: Mapping[str, Login], names: Sequence[str]) -> None:
    reasons = sorted({str(logins[name].obstacle) for name in names})
    listed = first_few(names, _NAMED)
    warn(f"{count(len(names), 'host')} ({listed}) will be checked through Ansible: {first_few(reasons, _NAMED)}")


def check(ansible: Ansible, variables: Mapping[str, object], topology: str | None) -> tuple[list[Node], bool]:
    """The nodes in inventory order, and whether the user interrupted."""
    tree = Tree.load(topology)
    inventory = _read_inventory(ansible, variables, tree.gateways if tree else ())
    names, logins = inventory["names"], {name: Login(**login) for name, login in inventory["logins"].items()}
    others = [name for name in names if logins[name].obstacle]
    if others:
        _warn_of_others(logins, others)

    nodes: dict[str, Node] = {}
    code = {form: pack("check") for form, pack in bundle.FORMS.items()}
    with Progress("check") as progress:

        def take(name: str, reply: Reply) -> None:
            nodes[name] = result.node_of(name, _answer(reply))
            progress.take({"event": "ok", "host": name, "step": None, "node": nodes[name]}, len(names), 0)

        transport = Transport(logins, tree, ansible.target.forks, take)
        for group in inventory["policies"]:
            params = {"policy": group["policy"], "plan": None, "controller_boot": ""}
            hosts = [name for name in group["hosts"] if not logins[name].obstacle]
            transport.add(hosts, bundle.build("check", params, code), deadlines.of_module("nodemend.gpu.check", params))
        try:
            transport.run()
            interrupted = False
        except KeyboardInterrupt:
            interrupted = True

    if others and not interrupted:
        fleet, checked = follow(ansible, "check", variables, hosts=others)
        nodes.update({node["name"]: node for node in checked})
        interrupted = fleet.interrupted
    unchecked = {"error": "not checked: interrupted"}
    return [nodes.get(name) or result.node_of(name, unchecked) for name in names], interrupted
