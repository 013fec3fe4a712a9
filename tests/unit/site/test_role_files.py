"""What is read from the files of a site's role, through Ansible's own loader."""

import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.nodemend.gpu.plugins.plugin_utils import role_files
from lab.fleet import write_files

MAIN = "tasks/main.yml"


@pytest.mark.parametrize(
    ("path", "text", "said", "in_any_case"),
    [
        (MAIN, "[{meta: end_host, when: done}]", "meta: end_host", True),
        ("tasks/a/b.yaml", "[{block: [], always: [{ansible.builtin.meta: end_play}]}]", "meta: end_play", True),
        ("handlers/main.yml", "[{command: wipe, tags: 'x, never'}]", "tagged `never`", False),
        ("meta/main.yml", "dependencies: [other, {role: wipe, tags: [never]}]", "tagged `never`", False),
        (MAIN, "[{include_role: {name: '{{ which }}'}}]", "by a template", False),
    ],
)
def test_a_hazard_is_found_wherever_the_role_has_it(tmp_path, path, text, said, in_any_case):
    write_files(tmp_path, {path: text})
    (hazard,) = role_files.hazards(tmp_path, DataLoader(), runs_never=True)
    assert (hazard.startswith(str(tmp_path / path)), said in hazard) == (True, True)
    assert bool(list(role_files.hazards(tmp_path, DataLoader(), runs_never=False))) == in_any_case


def test_included_roles_are_named_and_are_no_hazard(tmp_path):
    tasks = "[{import_role: {name: a}}, {include_role: name=b}, {include_role: {name: '{{ role_path }}/../c'}}]"
    write_files(tmp_path, {MAIN: tasks, "tasks/end.yml": "[{meta: end_role}, {meta: flush_handlers}]"})
    assert role_files.included_roles(tmp_path, DataLoader()) == ["a", "b", f"{tmp_path}/../c"]
    assert list(role_files.hazards(tmp_path, DataLoader(), runs_never=True)) == []


def test_the_digest_follows_the_content_and_not_the_place(tmp_path):
    def digest(place, version, **more):
        write_files(tmp_path / place, {MAIN: "[]", "defaults/main.yml": f"version: {version}", **more})
        return role_files.digest([tmp_path / place])

    assert digest("here", 570) == digest("there", 570, **{"tasks/.main.yml.swp": "x"}) != digest("later", 580)
