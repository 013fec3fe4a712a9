"""Read saved results: whole documents, several in a row, or as clush, pdsh and srun label them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import SCHEMA
from ansible_collections.nodemend.gpu.plugins.plugin_utils import shape
from nodemend.errors import BadInput
from nodemend.report import Node, worst_of

_START = re.compile(r'\{\s*"(?:schema|nodes|dry_run)"')
_LABEL = re.compile(r" *([\w.-]+): ?(.*)", re.ASCII)
_GATHERED = re.compile(r"^-{8,}\r?\n(\S+)(?: \(\d+\))?\r?\n-{8,}\r?$", re.MULTILINE)
#: What clush and pdsh themselves say about a node.
_TOOL = re.compile(r"(?:clush|pdsh@\S+): ([\w.,\[\]-]+)(?: \(\d+\))?: (.*)", re.ASCII)
_TOOL_LINE = re.compile(r"^(?:clush|pdsh@\S+): ", re.MULTILINE)
_LABELLED_START = re.compile(r"^ *[\w.-]+: ?\{", re.MULTILINE | re.ASCII)
_UNREACHABLE = re.compile(r"exit code 255|ssh: connect to|Could not resolve hostname|Permission denied \(")


def _hosts(names: str) -> list[str]:
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException

    try:
        hosts = NodeSet(names, resolver=RESOLVER_NOGROUP)
        return list(hosts) if len(hosts) <= 100_000 else [names]
    except NodeSetException:
        return [names]


def _lines(text: str) -> Iterator[str]:
    """One at a time: a list of them would be one more copy of a fleet's results."""
    return (match[0] for match in re.finditer(r"[^\n]+", text))


def _unseen(name: str, why: str) -> Node:
    return {
        "name": name,
        "status": "unreachable" if _UNREACHABLE.search(why) else "unknown",
        "findings": [],
        "error": why,
    }


class _Finding(dict[str, Any]):
    """One that is known to have the right shape."""


class Reader:
    def __init__(self) -> None:
        #: By name. A later result replaces an earlier one.
        self.nodes: dict[str, Node] = {}
        #: Whether any of the results is that of a dry run.
        self.dry_run = False
        self._findings: dict[tuple[str, str, str], list[_Finding]] = {}
        self._decoder = json.JSONDecoder(object_hook=self._share)

    def _share(self, item: dict[str, Any]) -> dict[str, Any]:
        """A fleet repeats the same few findings. Keeping each once is most of the saving in memory and time."""
        try:
            known = self._findings.setdefault((item["id"], item["status"], item["summary"]), [])
        except (KeyError, TypeError):
            return item
        for finding in known[-4:]:
            if finding == item:
                return finding
        if not shape.is_finding(item):
            return item
        known.append(_Finding(item))
        return known[-1]

    def _valid(self, node: Any, source: str) -> Node:
        if not shape.has_text(node, "name"):
            raise BadInput(f"{source}: a node has no name")
        if not shape.is_node(node, lambda finding: type(finding) is _Finding):
            return _unseen(node["name"], f"its result in {source} does not follow the schema")
        return {**node, "status": worst_of([node["status"], *(finding["status"] for finding in node["findings"])])}

    def _salvage(self, text: str, source: str) -> Iterator[Node]:
        """The whole nodes of a document that breaks off, and then the one where it does."""
        opening = re.search(r'"nodes"\s*:\s*\[', text)
        position = opening.end() if opening else len(text)
        while between := re.compile(r"[\s,]*(?=\{)").match(text, position):
            try:
                node, position = self._decoder.raw_decode(text, between.end())
            except (ValueError, RecursionError):
                break
            yield self._valid(node, source)
        name = re.compile(r'"name"\s*:\s*"([^"\\]+)"').search(text, position)
        yield _unseen(name[1] if name else source, f"the result in {source} is cut short")

    def _documents(self, text: str, source: str) -> Iterator[Node]:
        """Text between documents, such as a login banner, is passed over."""
        position = 0
        while start := _START.search(text, position):
            try:
                document, position = self._decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                following = _START.search(text, start.end())
                position = following.start() if following else len(text)
                yield from self._salvage(text[start.start() : position], source)
                continue
            if document.get("schema") != SCHEMA:
                raise BadInput(f"{source} has schema {document.get('schema')!r}; this nodemend reads schema {SCHEMA}")
            if not isinstance(document.get("nodes"), list):
                raise BadInput(f"{source} is not the result of check, repair or undo: it has no nodes")
            self.dry_run |= document.get("dry_run") is True
            yield from (self._valid(node, source) for node in document["nodes"])

    def _labelled(self, text: str, source: str) -> Iterator[Node]:
        said: dict[str, list[str]] = {}
        parts = _GATHERED.split(text)
        for names, block in zip(["", *parts[1::2]], parts[::2], strict=True):
            gathered = _hosts(names) if names else []
            for line in _lines(block):
                if tool := _TOOL.match(line):
                    hosts, line = _hosts(tool[1]), tool[2]
                elif not gathered and (label := _LABEL.match(line)) and label[1] not in ("clush", "srun"):
                    hosts, line = [label[1]], label[2]
                else:
                    hosts = gathered or [""]
                for host in hosts:
                    said.setdefault(host, []).append(line)
        if not _START.search(text) and '"schema"' not in text and not _TOOL_LINE.search(text):
            return
        yield from self._documents("\n".join(said.pop("", ())), source)
        while said:
            label_name = next(iter(said))
            lines = said.pop(label_name)
            nodes = list(self._documents("\n".join(lines), source))
            # srun's label is a task number, which names no host.
            name = f"task {label_name}" if label_name.isdigit() else label_name
            if len(nodes) > 1:
                nodes = [_unseen(name, "it answered for several nodes")]
            elif nodes and (not label_name.isdigit() or nodes[0]["name"] == source):
                nodes[0]["name"] = name
            words = "; ".join(line.strip()[:200] for line in lines[-2:] if line.strip())
            yield from nodes or [_unseen(name, f"no whole result: {words}")]

    def read(self, text: str, source: str) -> None:
        start = _START.search(text)
        if _LABELLED_START.search(text) or _GATHERED.search(text) or not start or _TOOL_LINE.search(text):
            nodes = list(self._labelled(text, source))
        else:
            nodes = list(self._documents(text, source))
        if not nodes and (not text.strip() or text.lstrip().startswith("{")) and not start:
            # What a run leaves behind when it dies before, or while, it writes.
            nodes = [_unseen(source, "the result is empty or cut short")]
        if not nodes and not start:
            raise BadInput(f"{source} holds no result of nodemend; save one with --format json")
        self.nodes.update((node["name"], node) for node in nodes)
