"""Read the files of a site's role, for what a rollout cannot run safely and for what a saved plan rests on."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_ENDS_A_TURN = ("end_host", "end_batch", "end_play")
_SKIP_NEVER = "run the playbook with --skip-tags never"
#: Not `files`, where a driver's installer may lie.
_SOURCES = ("defaults", "handlers", "meta", "tasks", "templates", "vars")
Task = Mapping[str, Any]


def _flat(document: object) -> Iterator[Task]:
    """The tasks and blocks of a file, or the dependencies in meta/main.yml."""
    entries = document.get("dependencies") if isinstance(document, Mapping) else document
    for task in entries if isinstance(entries, list) else ():
        if isinstance(task, Mapping):
            yield task
            for part in ("block", "rescue", "always"):
                yield from _flat(task.get(part))


def _tasks(role: Path, loader: Any) -> Iterator[tuple[Path, Task]]:
    paths = [path for folder in ("tasks", "handlers") for path in (role / folder).rglob("*.y*ml")]
    for path in sorted([*paths, *role.glob("meta/main.y*ml")]):
        for task in _flat(loader.load_from_file(str(path))):
            yield path, task


def _arguments(task: Task, *modules: str) -> Any:
    return next((value for key, value in task.items() if str(key).rpartition(".")[2] in modules), None)


def _included(task: Task, role: Path) -> str:
    """The name of the role that the task includes or imports, if it does."""
    given = _arguments(task, "include_role", "import_role") or {}
    name = given.get("name", "") if isinstance(given, Mapping) else str(given).partition("name=")[2].split(" ")[0]
    return str(name).replace("{{ role_path }}", str(role))


def included_roles(role: Path, loader: Any) -> list[str]:
    """Those whose names are no templates."""
    names = (_included(task, role) for _, task in _tasks(role, loader))
    return [name for name in names if name and "{" not in name]


def hazards(role: Path, loader: Any, runs_never: bool) -> Iterator[str]:
    """`runs_never` says that a task tagged `never` would run."""
    for path, task in _tasks(role, loader):
        tags = task.get("tags") or []
        tags = [str(tag).strip() for tag in (tags if isinstance(tags, list) else str(tags).split(","))]
        meta = _arguments(task, "meta")
        if meta in _ENDS_A_TURN:
            yield f"{path} has `meta: {meta}`, which would leave the node drained and unchecked; use `when` or end_role"
        if runs_never and "never" in tags:
            yield f"{path} has a task tagged `never`, which a rollout would run; {_SKIP_NEVER}"
        if runs_never and "{" in _included(task, role):
            yield f"{path} includes a role by a template, so a task tagged `never` could run; {_SKIP_NEVER}"


def digest(roles: list[Path]) -> str:
    """Of their tasks, variables and templates, wherever the roles lie."""
    whole = hashlib.sha256()
    for role in roles:
        for path in sorted(path for folder in _SOURCES for path in (role / folder).rglob("*") if path.is_file()):
            if not path.name.startswith("."):  # Such as an editor's swap file, or Galaxy's time of installation.
                whole.update(f"{path.relative_to(role)}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return whole.hexdigest()
