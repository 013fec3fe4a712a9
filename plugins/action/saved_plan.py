"""The steps that save the plan of a dry run, and that hold a repair to a saved one."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Dict

from ..module_utils.changes.error import RepairError
from ..module_utils.finding import Disruption
from ..module_utils.formats.text import count, first_few, redacted
from ..module_utils.maintenance.plan import REPAIR, Plan
from ..module_utils.maintenance.unfinished import UNFINISHED
from ..module_utils.policy import Policy, PolicyError
from ..plugin_utils import result
from ..plugin_utils.action import NodemendAction
from ..plugin_utils.plans import difference, file, scratch, variables, work
from ..plugin_utils.plans.file import BadPlan, SavedPlan
from ..plugin_utils.plans.work import Work

Result = Dict[str, Any]
_HOSTS_SHOWN = 8
_NOTHING_TO_DO = "it had no work"


def _why_no_work(check: Mapping[str, Any]) -> str:
    """For a host that had no turn in the dry run. An error's own text stays out of the plan: it may quote anything."""
    if check["node"]["status"] == "unreachable":
        return "it was unreachable"
    if "error" in check["node"]:
        return "it could not be checked or planned"
    if "queue" in check:
        return "the dry run stopped before it"
    return "all of its work had to wait" if check["node"]["deferred"] else _NOTHING_TO_DO


class ActionModule(NodemendAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.vars = task_vars or {}
        self.host = self.vars["inventory_hostname"]
        steps = {"open": self._open, "record": self._record, "save": self._save, "compare": self._compare}
        try:
            return {**steps[self._task.args["step"]](), "changed": False}
        except (BadPlan, PolicyError) as error:
            return {"failed": True, "bad_input": True, "msg": str(error)}

    def _checks(self) -> dict[str, Any]:
        """Each host's result from the rollout's first check."""
        return {host: self.vars["hostvars"][host]["__nodemend_check"] for host in self.vars["ansible_play_hosts_all"]}

    def _open(self) -> Result:
        checks = self._checks()
        policies = {host: check["policy"] for host, check in checks.items()}
        for name in variables.PLAN_FILES:
            if len({policy[name] for policy in policies.values()}) > 1:
                raise BadPlan(f"{name} is not the same for all hosts; a run has one plan, so set it with -e")
        to_apply, to_save = (policies[self.host][name] for name in variables.PLAN_FILES)
        if not (to_apply or to_save):
            return {}
        if self.vars["__nodemend_task"] != REPAIR:
            raise BadPlan("nodemend_plan and nodemend_save_plan are for a repair; an undo has no saved plan")
        if to_apply and to_save:
            raise BadPlan("nodemend_plan and nodemend_save_plan exclude each other")
        scratch.reset()
        if to_apply:
            return self._load(to_apply, checks)
        if not self._task.check_mode:
            raise BadPlan("nodemend_save_plan needs a dry run: add --check, or --dry-run to the nodemend command")
        file.destination(to_save)
        scratch.put(scratch.SALT, secrets.token_hex(16))
        return {}

    def _load(self, path: str, checks: Mapping[str, Mapping[str, Any]]) -> Result:
        """Read the file once, so that an edit of it during the rollout changes nothing."""
        plan = file.read(path)
        hosts = [host for host in plan.work if host in checks]
        missing = [host for host in plan.work if host not in checks]
        if missing and not hosts:
            raise BadPlan(f"the plan {path} is for {first_few(missing, _HOSTS_SHOWN)}, and for no host of this run")
        for host in hosts:
            planned, asked = variables.subject(plan.work[host]["policy"]), variables.subject(checks[host]["policy"])
            if planned != asked:
                raise BadPlan(f"on {host}, the plan {path} is for {planned}, and this run is for {asked}")
        done = [host for host in hosts if _why_no_work(checks[host]) == _NOTHING_TO_DO]
        for host in done:
            # Without the variable that asked for the work, the host only seems to be done.
            for name in variables.unset_since(plan.work[host]["policy"], checks[host]["policy"]):
                raise BadPlan(f"on {host}, the plan {path} was made with {name}, which this run does not set")
        scratch.put(scratch.SALT, plan.salt)
        for host in checks:
            scratch.put(scratch.WORK, plan.work.get(host, plan.no_work.get(host, "it was not in the dry run")), host)
        remarks = {
            "the plan also has work for {}, which this run leaves out": missing,
            "this run finds nothing left to do on {}": done,
        }
        notes = [redacted(text.format(first_few(names, _HOSTS_SHOWN))) for text, names in remarks.items() if names]
        about = {"path": path, "saved_at": redacted(plan.saved_at), "hosts": hosts, "notes": notes, "written": False}
        return {"saved_plan": about, "warnings": notes, "playbooks": str(Path(__file__).parents[2] / "playbooks")}

    def _dry_run(self) -> tuple[Work, list[dict[str, str]]]:
        """The host's work as its dry run has just shown it, and the changes that nodemend has made there before."""
        begin, salt = self._task.args["after"], scratch.get(scratch.SALT)
        changes = scratch.pop(scratch.CHANGES, self.host) or []
        state = self.call("saved_plan", {"run": begin["run"], "paths": work.paths(changes), "salt": salt}, self.vars)
        if "error" in state:
            raise RepairError(state["error"])
        secret = {name: it for name, it in self.host_policy(self.vars).to_json().items() if name in variables.SECRET}
        policy = Policy({**begin["run"]["policy"], **secret})
        now = work.of_dry_run(begin["plan"], changes, state, policy, salt)
        now["policy"].update(work.site_roles(begin["site_roles"], begin["plan"], salt))
        return now, state["in_place"]

    def _record(self) -> Result:
        begin, node = self._task.args["after"], self.vars["nodemend_result"]
        recorded: Work | str = "its dry run failed" if "error" in node else _NOTHING_TO_DO
        if "error" not in node and begin["plan"]["work"]:
            try:
                for_the_reviewer = {"actions": [each["summary"] for each in node["changes"]], "notes": node["notes"]}
                recorded = {**self._dry_run()[0], **for_the_reviewer, "only": begin["run"]["policy"]["nodemend_only"]}
            except RepairError:
                recorded = "its files could not be read"
        scratch.put(scratch.WORK, recorded, self.host)
        return {}

    def _save(self) -> Result:
        checks = self._checks()
        found = {host: scratch.get(scratch.WORK, host) or _why_no_work(check) for host, check in checks.items()}
        plan = SavedPlan(
            saved_at=result.now(),
            salt=scratch.get(scratch.SALT),
            options=variables.options(Policy(self.vars.get("__nodemend_options"))),
            work={host: each for host, each in found.items() if isinstance(each, dict)},
            no_work={host: each for host, each in found.items() if isinstance(each, str)},
        )
        path = checks[self.host]["policy"]["nodemend_save_plan"]
        file.write(plan, path)
        notes = [
            f"the plan has nothing for {first_few(hosts, _HOSTS_SHOWN)}: {why}"
            for hosts, why in file.hosts_by_value(plan.no_work)
            if why != _NOTHING_TO_DO
        ]
        about = {"path": path, "saved_at": plan.saved_at, "hosts": list(plan.work), "notes": notes, "written": True}
        return {"saved_plan": about, "warnings": notes, "msg": f"saved the work of {count(len(plan.work), 'host')}"}

    def _compare(self) -> Result:
        begin, planned = self._task.args["after"], scratch.get(scratch.WORK, self.host)
        calls = scratch.pop(scratch.CALLS, self.host) or []
        scratch.pop(scratch.BEFORE_DRAIN, self.host)
        if "error" in begin["node"] or not begin["plan"]["work"]:
            return {key: begin[key] for key in ("node", "plan", "report", "verdict", "pending")}
        if not isinstance(planned, dict):
            return self._deferred(f"the saved plan has no work for this host: {planned}")
        try:
            if self._task.args.get("failure"):
                raise RepairError(self._task.args["failure"])
            now, in_place = self._dry_run()
        except RepairError as error:
            scratch.pop(scratch.CHANGES, self.host)
            return self._deferred(f"the host cannot be compared with the saved plan: {error}")
        differences = difference.between(planned, now, in_place)
        if differences:
            return self._deferred(f"the host differs from the saved plan: {difference.listed(differences)}")
        if begin["plan"]["drain"]:
            scratch.put(scratch.BEFORE_DRAIN, {"calls": calls, "work": now}, self.host)
        return {"approved": work.approval(now)}

    def _deferred(self, reason: str) -> Result:
        """The end of a host's turn, in place of the maintenance role's. That would give back a node that is out."""
        begin = self._task.args["after"]
        plan = Plan.from_json(begin["plan"])
        was_unfinished, plan.unfinished = plan.unfinished, False
        for item in plan.items:
            item.held, item.writes = redacted(reason), False
        node = result.with_outcome(begin["node"], "deferred", plan.to_json())
        if was_unfinished:
            node["deferred"].append(
                {"id": UNFINISHED.id, "reason": redacted(reason), "disruption": str(Disruption.NONE)}
            )
        published = result.published(node, REPAIR)
        verdict = {**begin["verdict"], "passed": published["passed"], "report": published["report"]}
        return {**published, "plan": plan.to_json(), "verdict": verdict, "pending": begin["pending"]}
