"""Run a module as Ansible would, within our time limits. meta/runtime.yml sends the roles' modules here."""

from __future__ import annotations

from ansible.plugins.action import normal

from ..plugin_utils.remote import RemoteAction


class ActionModule(RemoteAction, normal.ActionModule):  # type: ignore[misc]
    pass
