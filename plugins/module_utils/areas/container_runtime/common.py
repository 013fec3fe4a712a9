"""What the area's checks share."""

from __future__ import annotations

from collections.abc import Sequence

from ...disruption import INSTALL
from ...finding import Remedy
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import packages
from . import repository, toolkit_sources

ROLE = "container_runtime"
NO_ENGINE = "no container engine here needs the toolkit"


def mend(text: str, steps: Sequence[str] = (), paths: Sequence[str] = (), **params: object) -> Remedy:
    return Remedy(text, ROLE, steps, paths, {"toolkit": [], **params})


def _may_add_repository(node: Node, policy: Policy, install: Sequence[str], at_least: str | None) -> bool:
    """The role fetches the package lists before it decides, and a check cannot."""
    try:
        if not policy.container_runtime_manage_repo or repository.is_someone_elses(node, repository.files(node)[0]):
            return False
    except CannotLook:
        return False  # A list with a password is root's alone. The repair runs as root, and looks for itself.
    try:
        # An old toolkit may stay for months, so each check of it asks the package manager only once.
        return not repository.choice(node, install[:1] if at_least else install, at_least)
    except CannotLook:
        return True


def mend_with_packages(
    node: Node,
    policy: Policy,
    text: str,
    install: Sequence[str],
    steps: Sequence[str] = (),
    paths: Sequence[str] = (),
    at_least: str | None = None,
) -> Remedy:
    """A remedy that first installs the packages it depends on: a runtime without its program breaks containers."""
    if not install:
        return mend(text, steps, paths)
    if toolkit_sources.conflict(node):
        leftovers = toolkit_sources.leftovers(node)
        text, paths = f"{text}. apt works only without {' and '.join(leftovers)}", [*paths, *leftovers]
    if _may_add_repository(node, policy, install, at_least):
        source, key = repository.files(node)
        text += f". If no repository has the toolkit, add NVIDIA's or a mirror in {source}, with its key in {key}"
        paths = [*paths, source, key]
    # A bare name that is installed stays at its version, and so does its lock.
    moving = {name.partition("=")[0] for name in install if at_least or "=" in name}
    lock_list = packages.lock_list(node)
    if lock_list and moving & packages.locks(node).keys():
        text, paths = f"{text}. Move the locks in {lock_list} along", [*paths, lock_list]
    params = {"at_least": at_least} if at_least else {}
    return mend(text, [INSTALL, *steps], paths, toolkit=list(install), **params)
