"""`ansible-playbook`, with our playbooks run as if they lay in the project folder that is the first argument.

Ansible takes group_vars, host_vars, plugins and the files of lookups from beside the playbook. Unlike `ansible`,
`ansible-playbook` has no --playbook-dir, an imported playbook keeps its own folder, and we may not write to the user's.
`controller.has_died` recognises a live run by "ansible" in its command line, so this module's name must contain that.
"""

import sys
from typing import Any

from ansible.cli.playbook import PlaybookCLI
from ansible.playbook import Playbook
from ansible.plugins.loader import add_all_plugin_dirs


def main(project: str, arguments: list[str]) -> None:
    class ProjectCLI(PlaybookCLI):  # type: ignore[misc]
        def _play_prereqs(self) -> Any:
            add_all_plugin_dirs(project)  # Before the inventory is read, which may need one.
            return super()._play_prereqs()

    load_playbook = Playbook.load

    def placed_in_the_project(*args: Any, **kwargs: Any) -> Any:
        playbook = load_playbook(*args, **kwargs)
        for play in playbook.get_plays():
            play._included_path = project
        return playbook

    Playbook.load = staticmethod(placed_in_the_project)
    ProjectCLI.cli_executor(["ansible-playbook", *arguments])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
