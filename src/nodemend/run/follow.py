"""Turn a playbook's events into where each node stands, at whatever point the run ends."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ansible_collections.nodemend.gpu.plugins.plugin_utils import result
from nodemend.errors import BadInput
from nodemend.report import Node
from nodemend.run.ansible import Ansible, Event
from nodemend.run.progress import Progress


class Fleet:
    def __init__(self, dry_run: bool = False) -> None:
        self.dry_run = dry_run
        self.names: list[str] = []
        self.nodes: dict[str, Node] = {}
        self.interrupted = False
        #: What the playbook said of the plan that it has saved or applies; see the module `saved_plan`.
        self.saved_plan: dict[str, Any] | None = None
        #: Why the plan could not be written. The dry run's results are still worth showing.
        self.save_error: str | None = None
        self._plans: dict[str, dict[str, Any]] = {}
        self._changes: dict[str, list[dict[str, str]]] = {}
        self._at_work: set[str] = set()

    @property
    def planned(self) -> int:
        return len(self._plans)

    @property
    def plans(self) -> dict[str, dict[str, Any]]:
        """Those of the hosts that have work, in inventory order."""
        return {name: self._plans[name] for name in self.names if name in self._plans}

    def take(self, event: Event) -> None:
        if event["event"] == "play":
            self.names = self.names or event["hosts"]
        if "host" not in event:
            return
        name = event["host"]
        if event["event"] == "failed" and event["step"] == "save":
            self.save_error = event["msg"]
            return
        if event.get("bad_input"):
            is_about_one_host = len(self.names) > 1 and event["step"] != "open"
            raise BadInput(f"{name}: {event['msg']}" if is_about_one_host else event["msg"])
        self.saved_plan = event.get("saved_plan", self.saved_plan)
        if event["event"] == "failed" and name not in self.nodes:
            raise BadInput(f"{name}: {' '.join(str(event['msg']).split())}")
        if "queue" in event:
            self._plans[name] = {**event["plan"], "queue": event["queue"]}
        self._changes.setdefault(name, []).extend(event.get("changes", ()))
        if "node" in event:
            self.nodes[name] = event["node"]
            begun = event["step"] == "begin" and event["plan"]["work"]
            (self._at_work.add if begun else self._at_work.discard)(name)

    def results(self, why_short: str | None, with_outcome: bool) -> list[Node]:
        """In inventory order. The changes come from the events, which have the diffs and survive a lost node."""
        found = []
        for name in self.names:
            node = dict(self.nodes.get(name) or result.node_of(name, {"error": f"not checked: {why_short}"}))
            if with_outcome:
                changes = self._changes.get(name, [])
                node = {"outcome": "not_reached", **node, "changes": changes}
                node["changed"] = bool(changes) and not self.dry_run
            if name in self._at_work:
                node["outcome"] = "failed"
                node["error"] = (
                    f"the run ended while at work here ({why_short}). The findings are from before, and the node may "
                    "be drained. Run the same command again to finish, or without --allow to give the node back"
                )
            found.append(node)
        return found


def follow(
    ansible: Ansible,
    playbook: str,
    variables: Mapping[str, object],
    *,
    hosts: Sequence[str] | None = None,
    dry_run: bool = False,
    on_plan: Callable[[Fleet], str] | None = None,
) -> tuple[Fleet, list[Node]]:
    """Run a playbook to its end, or to Ctrl-C. `on_plan` gives the text to show once every host is checked."""
    fleet = Fleet(dry_run)
    with Progress(playbook, quiet=dry_run) as progress:
        events = ansible.play(playbook, variables, hosts, dry_run)
        try:
            for event in events:
                if on_plan and event["event"] == "play" and fleet.planned:
                    progress.say(on_plan(fleet))
                    on_plan = None
                fleet.take(event)
                progress.take(event, len(fleet.names), fleet.planned)
        except KeyboardInterrupt:
            fleet.interrupted = True
        finally:
            events.close()
    why_short = "interrupted" if fleet.interrupted else ansible.cut_short or "Ansible gave no result"
    return fleet, fleet.results(why_short, with_outcome=playbook != "check")
