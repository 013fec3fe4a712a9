"""Build the health program with the host's policy, and hand it to the module."""

from __future__ import annotations

from typing import Any

from ..module_utils.formats import site_checks, values
from ..module_utils.policy import Policy, PolicyError
from ..plugin_utils import controller, probe, unlogged
from ..plugin_utils.action import NodemendAction

#: Compiling takes longer than the checks. This place is writable on a diskless node too, and a boot empties it.
BYTECODE = "/run/nodemend-health.bytecode"


class ActionModule(NodemendAction):
    knows_next_boot = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        args = dict(self._task.args)
        try:
            policy = self.host_policy(task_vars or {})
            values.at_least(1)(args.get("interval", 1))
        except PolicyError as error:
            return {"failed": True, "msg": str(error)}
        except ValueError as error:
            return {"failed": True, "msg": f"healthcheck_interval: {error}"}
        try:
            args["max_drained"] = values.batch(args.get("max_drained", "10%"))
        except ValueError as error:
            return {"failed": True, "msg": f"healthcheck_max_drained: {error}"}
        if args.get("state") != "live":
            installed = Policy(site_checks.without_commands(policy.once_booted().public()))
            args["code"] = probe.build(installed, main="health_program", cache=BYTECODE)
        run = controller.run()
        args["run"] = {"id": run["id"], "started": run["started"], "by": run["by"], "policy": policy.public()}
        task_vars = unlogged.variables(task_vars or {})
        result: dict[str, Any] = self._execute_module("nodemend.gpu.healthcheck", args, task_vars=task_vars)
        self._remove_temporary_files()
        result.pop("ansible_facts", None)
        # The module's arguments, among which are the commands of the site's checks.
        result.pop("invocation", None)
        return result
