"""The controller's side of the fabric test: who takes part, the rounds, and the blame. A node only measures."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Dict

from ansible.utils.display import Display

from ..module_utils.areas.fabric import checks
from ..module_utils.fabric import conductor, election, outcome
from ..module_utils.fabric.lineup import Lineup
from ..module_utils.fabric.member import Member
from ..module_utils.fabric.order import Pace
from ..module_utils.formats.text import count, redacted
from ..module_utils.maintenance.budget import Budget
from ..module_utils.policy import Policy, PolicyError
from ..plugin_utils import budget, controller, result, shape
from ..plugin_utils.action import NodemendAction

Result = Dict[str, Any]
SPEC = {"step": {"type": "str", "required": True, "choices": ["begin", "plan", "hold", "run", "end"]}}
#: A listener waits for the others to start: so many seconds for each host and drain, and for one host that hangs.
_PER_HOST, _PER_DRAIN = 1, 10
_HUNG_HOST_FACTOR = 6


class ActionModule(NodemendAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.vars = task_vars or {}
        step = self.validate_argument_spec(SPEC)[1]["step"]
        return {"changed": False, **getattr(self, f"_{step}")()}

    def _say(self, text: str) -> None:
        """A task can return only once, so its progress goes to the display. The command reads it as an event."""
        is_for_the_command = "__nodemend_reported" in self.vars
        Display().display(
            json.dumps({"event": "say", "text": redacted(text)}) if is_for_the_command else redacted(text)
        )

    def _ask(self, host: str, policy: Mapping[str, Any], **args: Any) -> Result:
        if controller.is_orphan():
            # A worker outlives a controller that was killed, and would go on sending for it.
            raise SystemExit(1)
        run, key = {**controller.run(), "policy": policy, "host": host}, controller.secret(b"fabric").hex()
        args = {"step": self._task.args["step"], "run": run, "key": key, **args}
        return self.call_as_root("fabric", json.loads(json.dumps(args)), self.vars)[0]

    def _begun(self, host: str) -> Result:
        begun: Result = self.vars["hostvars"][host]["__fabric_begin"]
        return begun

    def _begin(self) -> Result:
        try:
            policy = self.host_policy(self.vars)
        except PolicyError as error:
            return {"failed": True, "bad_input": True, "msg": str(error)}
        hosts = len(self.vars["ansible_play_hosts_all"])
        drains = min(hosts, budget.size(policy, self.vars)) if policy.nodemend_allow else 0
        patience = _HUNG_HOST_FACTOR * policy.nodemend_command_timeout + _PER_HOST * hosts + _PER_DRAIN * drains
        only_gives_back = "__nodemend_give_back" in self.vars
        host = self.vars["inventory_hostname"]
        answer = self._ask(host, policy.public(), patience=0 if only_gives_back else patience)
        holder: Result = answer.get("holder") or {}
        is_locked = holder and not controller.has_died(holder)
        begun: Result = {key: answer[key] for key in ("error", "lost", "in_service", "ansible_facts") if key in answer}
        begun.update(policy=policy.public(), held=bool(answer.get("held")) and not is_locked)
        begun["dead"] = [holder["run"]] if holder and not is_locked else []
        if "error" in answer:
            return begun
        if only_gives_back or answer.get("jobs"):
            why = "the test was interrupted" if only_gives_back else f"it has a job: {answer['jobs'][0]}"
            return {**begun, "left_out": why}
        try:
            member = Member.from_json(answer.get("member"))
        except ValueError as error:
            return {**begun, "error": f"its answer cannot be used: {error}"}
        part = {"left_out": f"run {holder['run']} is at work on it"} if is_locked else {"member": member.to_json()}
        return {**begun, "tcp_port": member.tcp_port, **part}

    def _members(self) -> tuple[dict[str, Member], dict[str, str]]:
        """Those that can take part, and for a node that the inventory has twice, its first name."""
        members, repeats = {}, {}
        first_names: dict[tuple[str, ...], str] = {}
        for host in self.vars["ansible_play_hosts"]:
            if "member" in self._begun(host):
                member = Member.from_json(self._begun(host)["member"])
                identity = (member.hostname, *member.addresses, *(link.name for link in member.links))
                if first_names.setdefault(identity, host) == host:
                    members[host] = member
                else:
                    repeats[host] = first_names[identity]
        return members, repeats

    def _lineup(self) -> tuple[Lineup, Pace, Policy]:
        """The first host's variables set the transport and the pace for all."""
        policy = Policy(self.vars["__fabric_begin"]["policy"])
        lineup = Lineup(self._members()[0], policy.nodemend_fabric_transport)
        return lineup, Pace.of(lineup.transport, policy), policy

    def _plan(self) -> Result:
        lineup, pace, policy = self._lineup()
        names = list(lineup.members)
        has_traffic = conductor.has_traffic(lineup)
        may_hold = policy.nodemend_allow and has_traffic
        in_service = [name for name in names if self._begun(name).get("in_service")] if may_hold else []
        to_hold = in_service[: budget.size(policy, self.vars)]
        if has_traffic:
            self._say(conductor.announcement(lineup, pace))
        others = len(self.vars["ansible_play_hosts"]) - len(names)
        if has_traffic and others:
            self._say(f"{count(others, 'node')} cannot take part; the report says why.")
        if to_hold:
            self._say(f"It drains {count(len(to_hold), 'idle node')} in Slurm until it is over.")
        if len(in_service) > len(to_hold):
            self._say(f"The budget leaves {len(in_service) - len(to_hold)} in service; `--batch 100%` holds all.")
        if may_hold and not in_service:
            self._say("It drains no node, since Slurm has none of them in service.")
        is_live = has_traffic and not self._task.check_mode
        return {
            "testing": {"hosts": names if has_traffic else [], "transport": lineup.transport, "held": to_hold},
            "hold": to_hold if is_live else [],
            "relays": election.candidates(names) if is_live else [],
            "repeats": self._members()[1],
        }

    def _hold(self) -> Result:
        host = self._task.delegate_to
        begun = self._begun(host)
        room = Budget(budget.size(Policy(self.vars["__fabric_begin"]["policy"]), self.vars), {})
        with budget.one_at_a_time():
            answer = self._ask(host, begun["policy"], budget=room._asdict(), dead=begun["dead"])
        why_not = answer.get("error") or answer.get("withheld")
        if why_not:
            self._say(f"{host} is tested without a drain: {why_not}")
        for change in answer.get("changes", ()):
            self._say(f"{host}: {change['summary']}")
        return {"changed": bool(answer.get("changes"))}

    def _run(self) -> Result:
        relay, (lineup, pace, policy) = self._task.delegate_to, self._lineup()

        def carry(turn: Mapping[str, Any]) -> Result:
            # Each node that has gone silent may cost the relay its time-outs.
            seconds = pace.one_turn + 8 * pace.timeout + len(turn["contacts"]) // 4
            answer = self._ask(relay, policy.public(), turn=turn, seconds=int(seconds))
            if not conductor.is_answer(answer):
                raise conductor.RelayLost(answer.get("error", "its answer cannot be used"))
            return answer

        test = conductor.Conductor(lineup, pace, carry, self._say)
        try:
            test.call_the_roll(must_reach_half=relay != self.vars["__fabric_plan"]["relays"][-1])
            test.run()
        except conductor.RelayLost as error:
            self._say(f"{relay} cannot relay the orders: {error}")
            return {"done": False, "why": f"{relay} could not relay the orders: {error}"}
        found = outcome.Outcome(test)
        nodes = {name: found.node(name, self._begun(name)["policy"]["nodemend_ignore"]) for name in lineup.members}
        return {"done": True, "nodes": nodes, "stopped": dict.fromkeys(test.stopped, True)}

    def _untested(self, host: str) -> Result:
        """The findings of a node that no test has judged."""
        begun, plan = self.vars["__fabric_begin"], self.vars["__fabric_plan"]
        failures = [each["why"] for each in self.vars["__fabric_run"].get("results", ()) if "why" in each]
        if "left_out" in begun:
            finding = checks.PORT.skipped(f"left out, because {begun['left_out']}")
        elif host in plan["repeats"]:
            finding = checks.PORT.skipped(f"left out, because it is the same node as {plan['repeats'][host]}")
        elif obstacle := Member.from_json(begun["member"]).obstacle(plan["testing"]["transport"]):
            finding = checks.PORT.unknown(obstacle)
        elif failures:
            finding = checks.PORT.unknown(f"the test did not finish: {failures[-1]}")
        elif plan["testing"]["hosts"]:
            finding = checks.PORT.skipped("left untested: no traffic was sent")
        else:
            lineup, pace, _ = self._lineup()
            # There was nothing to send, but a port without a link is a finding all the same.
            nothing_sent = conductor.Conductor(lineup, pace, lambda turn: {}, self._say)
            return outcome.Outcome(nothing_sent).node(host, begun["policy"]["nodemend_ignore"])
        return outcome.node_json([finding], begun["policy"]["nodemend_ignore"])

    def _end(self) -> Result:
        host, begun = self.vars["inventory_hostname"], self.vars["__fabric_begin"]
        test: Result = next((each for each in self.vars["__fabric_run"].get("results", ()) if each.get("done")), {})
        answer = {key: begun[key] for key in ("error", "lost") if key in begun}
        if not answer:
            answer["node"] = test.get("nodes", {}).get(host) or self._untested(host)
        tcp_port = 0 if host in test.get("stopped", ()) else begun.get("tcp_port", 0)
        is_held = begun["held"] or host in self.vars["__fabric_plan"]["hold"]
        ended: Result = {}
        if (tcp_port or is_held) and not self._task.check_mode:
            ended = self._ask(host, begun["policy"], tcp_port=tcp_port, held=is_held, dead=begun["dead"])
        node = result.node_of(host, answer)
        if "error" in ended:
            still_out = ". It may still be drained; run the test again to give it back" if is_held else ""
            status = max(node["status"], "unreachable" if ended.get("lost") else "unknown", key=shape.STATUSES.index)
            node.update(error=f"{ended['error']}{still_out}", status=status)
        changes = ended.get("changes", [])
        return {**result.published(node), "changes": changes, "changed": bool(changes)}
