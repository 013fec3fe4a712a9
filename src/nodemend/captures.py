"""Check captures in place of nodes."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ansible_collections.nodemend.gpu.plugins.module_utils.capture import document
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import error_line, printable
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from nodemend.errors import BadInput, warn
from nodemend.report import Node


def _files(sources: Sequence[str]) -> Iterator[str]:
    for source in map(os.path.expanduser, sources):
        if not os.path.isdir(source):
            yield source
            continue
        try:
            names = sorted(os.listdir(source))
        except OSError as error:
            raise BadInput(f"cannot read {source}: {error.strerror}") from None
        # A hidden file is an editor's, or the fork that macOS puts in an archive.
        paths = [os.path.join(source, name) for name in names if name.lower().endswith(".json") and name[0] != "."]
        if not any(map(os.path.isfile, paths)):
            raise BadInput(f"{source} holds no captures: none of its files ends in .json")
        yield from filter(os.path.isfile, paths)


def _bytes(path: str) -> bytes:
    """The file may be a pipe, so its size is known only by reading."""
    try:
        if path == "-":
            return sys.stdin.buffer.read(document.MAX_BYTES + 1) if sys.stdin else b""
        with open(path, "rb") as file:
            return file.read(document.MAX_BYTES + 1)
    except OSError as error:
        raise document.BadCapture(f"it cannot be read: {error.strerror}") from None


def _opened(path: str) -> tuple[str, CapturedNode]:
    """The node, and its name."""
    try:
        captured = document.load(_bytes(path))
    except document.BadCapture as error:
        raise BadInput(error_line(f"{'standard input' if path == '-' else path}: {error}")) from None
    return error_line(document.name_of(captured), 255), CapturedNode(captured)


def nodes(sources: Sequence[str]) -> Iterator[tuple[str, CapturedNode]]:
    """Each with its name. A file that cannot be used is an error."""
    return map(_opened, _files(sources))


def _checked(path: str, policy: Policy) -> Node:
    try:
        name, node = _opened(path)
    except BadInput as error:
        return {"name": printable(Path(path).stem), "status": "unknown", "findings": [], "error": error.message}
    return {"name": name, **survey(node, policy).to_json()}


def _renamed_where_alike(nodes: dict[str, Node]) -> list[Node]:
    """Captures of one node, such as before and after a change, go by their files' names, or else by their paths."""
    for rename in (lambda path: Path(path).stem, str):
        counts = Counter(node["name"] for node in nodes.values())
        for path, node in nodes.items():
            if counts[node["name"]] > 1:
                node["name"] = printable(rename(path))
    return list(nodes.values())


def check(sources: Sequence[str], policy: Policy) -> list[Node]:
    """A file that cannot be used is an `unknown` node, unless none can be. Only one capture is in memory at a time."""
    paths = {os.path.realpath(path): path for path in _files(sources)}.values()
    nodes = {path: _checked(path, policy) for path in paths}
    errors = [node["error"] for node in nodes.values() if "error" in node]
    is_hopeless = len(errors) == len(nodes)
    for error in errors[:-1] if is_hopeless else errors:
        warn(error)
    if is_hopeless:
        raise BadInput(errors[-1])
    return _renamed_where_alike(nodes)
