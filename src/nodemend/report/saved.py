"""Read saved results: whole documents, several in a row, or as clush, pdsh and srun label them."""

import datetime as dt
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import SCHEMA
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import bounds
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import without_secrets
from ansible_collections.nodemend.gpu.plugins.plugin_utils import shape
from nodemend import ranges
from nodemend.errors import BadInput
from nodemend.report import Node, times, worst_of

MAX_BYTES = 1 << 30
TOO_LARGE = f"it is larger than the limit of {MAX_BYTES >> 30} GiB"
#: Hosts that ranges may name in all. A host is named again in each message about it.
MAX_MENTIONS = 10 * ranges.MAX_HOSTS

_START = re.compile(r'\{\s*"(?:schema|nodes|dry_run)"')
#: srun's label is a task's number, after that of its component in a heterogeneous job.
_TASK = re.compile(r"(?:P\d+ +)?\d+", re.ASCII)
_LABEL = re.compile(rf" *({_TASK.pattern}|[\w.-]+): ?(.*?)\r?\Z", re.ASCII)
_SRUN_PIECE = 1024
_GATHERED = re.compile(r"^-{8,}\r?\n(\S+)(?: \(\d+\))?\r?\n-{8,}\r?$", re.MULTILINE)
#: What clush and pdsh themselves say about a node.
_TOOL = re.compile(r"(?:clush|pdsh@\S+): ([\w.,\[\]-]+)(?: \(\d+\))?: (.*)", re.ASCII)
_TOOL_LINE = re.compile(r"^(?:clush|pdsh@\S+): ", re.MULTILINE)
_LABELLED_START = re.compile(r"^ *(?:P\d+ +)?[\w.-]+: ?\{", re.MULTILINE | re.ASCII)
_UNREACHABLE = re.compile(r"exit code 255|ssh: connect to|Could not resolve hostname|Permission denied \(")


def _masked(item: dict[str, Any]) -> dict[str, Any]:
    """Mask secrets again: a finding may quote a log, and the release that saved it may have masked less."""
    return {
        **item,
        "summary": without_secrets(item["summary"]),
        "evidence": list(map(without_secrets, item["evidence"])),
    }


def _lines(text: str) -> Iterator[str]:
    """One at a time: a list of them would be one more copy of a fleet's results."""
    return (match[0] for match in re.finditer(r"[^\n]+", text))


def _unpadded(piece: str) -> str:
    """A terminal that the output was copied from may have filled its lines with spaces."""
    return piece[:_SRUN_PIECE] + piece[_SRUN_PIECE:].rstrip()


def _output_tail(said: list[str]) -> str:
    lines = "\n".join(said[-2:]).rsplit("\n", 2)[-2:]
    # Masked before it is cut, since a login in a URL is known by its end.
    return "; ".join(without_secrets(line.strip()[:2000])[:200] for line in lines if line.strip())


def _require_within_host_limit(nodes: int) -> None:
    if nodes > ranges.MAX_HOSTS:
        raise bounds.OverLimit(f"there are more nodes than the limit of {ranges.MAX_HOSTS:,}")


def _node_without_result(name: str, why: str) -> Node:
    return {
        "name": name,
        "status": "unreachable" if _UNREACHABLE.search(why) else "unknown",
        "findings": [],
        "error": without_secrets(why),
    }


class _Finding(dict[str, Any]):
    """A finding whose shape has been validated."""


class Reader:
    def __init__(self) -> None:
        #: By name, the latest result of each.
        self.nodes: dict[str, Node] = {}
        #: Whether any of the results is that of a dry run.
        self.dry_run = False
        #: Why, for each result that could not be read. In `nodes` it is unknown, and may be named after its file.
        self.damage: list[str] = []
        self._newest: dict[str, tuple[dt.datetime, Node]] = {}
        self._findings: dict[tuple[str, str, str], list[_Finding]] = {}
        self._decoder = json.JSONDecoder(object_hook=self._deduplicate)
        self._mentions = self._repeated_bytes = 0

    def _damaged(self, name: str, why: str) -> Node:
        self.damage.append(f"{name}: {why}")
        return _node_without_result(name, why)

    def _hosts(self, names: str, source: str) -> list[str]:
        hosts: list[str] = []
        for term in ranges.terms(names):
            try:
                found = ranges.expand(source, term) if "[" in term else [term]
            except ValueError:
                found = [term]
            hosts += found
            self._mentions += len(found)
            if self._mentions > MAX_MENTIONS:
                raise BadInput(f"{source}: its ranges name hosts more than the limit of {MAX_MENTIONS:,} times")
        return hosts

    def _decode(self, text: str, position: int) -> tuple[Any, int] | None:
        """The value that starts here and where it ends, or None if it is broken."""
        try:
            return self._decoder.raw_decode(text, position)
        except RecursionError:
            raise bounds.OverLimit(bounds.TOO_DEEP) from None
        except bounds.OverLimit:
            raise
        except ValueError:
            return None

    def _deduplicate(self, item: dict[str, Any]) -> dict[str, Any]:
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
        bounds.require_shallow(item)
        known.append(_Finding(_masked(item)))
        return known[-1]

    def _valid(self, node: Any, source: str) -> Node:
        if not shape.has_text(node, "name"):
            raise BadInput(f"{source}: a node has no name")
        # Skip the findings here: `_deduplicate` checked the depth of each when it first saw it.
        bounds.require_shallow({**node, "findings": None})
        if not shape.is_node(node, lambda finding: type(finding) is _Finding):
            bounds.require_shallow(node)
            return self._damaged(node["name"], f"its result in {source} does not follow the schema")
        try:
            times.checked_at(node)
        except ValueError:
            return self._damaged(node["name"], f"its checked_at in {source} is not a time in ISO 8601")
        node.pop("since", None)  # It was about another pair of reports.
        if "error" in node:
            node["error"] = without_secrets(node["error"])
        return {**node, "status": worst_of([node["status"], *(finding["status"] for finding in node["findings"])])}

    def _salvage(self, text: str, source: str) -> Iterator[Node]:
        """The complete nodes of a truncated document, and then an error for the node at which it is cut."""
        opening = re.search(r'"nodes"\s*:\s*\[', text)
        position = opening.end() if opening else len(text)
        while between := re.compile(r"[\s,]*(?=\{)").match(text, position):
            if not (decoded := self._decode(text, between.end())):
                break
            node, position = decoded
            yield self._valid(node, source)
        name = re.compile(r'"name"\s*:\s*"([^"\\]+)"').search(text, position)
        yield self._damaged(name[1] if name else source, f"the result in {source} is cut short")

    def _documents(self, text: str, source: str) -> Iterator[Node]:
        """Text between documents, such as a login banner, is passed over."""
        starts = [found.start() for found in _START.finditer(text)]
        # Decode each from its own slice. The decoder counts all lines before an error, which would be quadratic.
        for start, end in itertools.pairwise([*starts, len(text)]):
            if not (decoded := self._decode(text[start:end], 0)):
                yield from self._salvage(text[start:end], source)
                continue
            document = decoded[0]
            bounds.require_shallow({**document, "nodes": None})
            if document.get("schema") != SCHEMA:
                raise BadInput(f"{source} has schema {document.get('schema')!r}; this nodemend reads schema {SCHEMA}")
            if not isinstance(document.get("nodes"), list):
                raise BadInput(f"{source} is not the result of check, repair or undo: it has no nodes")
            self.dry_run |= document.get("dry_run") is True
            yield from (self._valid(node, source) for node in document["nodes"])

    def _by_label(self, text: str, source: str) -> dict[str, list[str]]:
        """What each host or task said. What has no label is under the empty name."""
        said: dict[str, list[str]] = {}

        def add(hosts: list[str], words: str) -> None:
            self._repeated_bytes += (len(hosts) - 1) * len(words)
            if self._repeated_bytes > MAX_BYTES:
                raise bounds.OverLimit(f"written out for each host, {TOO_LARGE}")
            for host in hosts:
                said.setdefault(host, []).append(words)
            _require_within_host_limit(len(said) - ("" in said))

        parts = _GATHERED.split(text)
        for names, block in zip(["", *parts[1::2]], parts[::2], strict=True):
            gathered, messages = [], []
            for line in _lines(block):
                if tool := _TOOL.match(line):
                    messages.append(tool)
                elif names:
                    gathered.append(line)
                elif (label := _LABEL.match(line)) and label[1] not in ("clush", "srun"):
                    add([label[1]], label[2])
                else:
                    add([""], line)
            if gathered:
                add(self._hosts(names, source), "\n".join(gathered))
            for tool in messages:
                add(self._hosts(tool[1], source), tool[2])
        return said

    def _labelled(self, text: str, source: str) -> Iterator[Node]:
        if not _START.search(text) and '"schema"' not in text and not _TOOL_LINE.search(text):
            return
        said = self._by_label(text, source)
        yield from self._documents("\n".join(said.pop("", ())), source)
        for label_name in list(said):
            lines = said.pop(label_name)
            is_task = bool(_TASK.fullmatch(label_name))
            # srun breaks a long line after each 1,024 bytes, even within a string, so join with nothing between.
            nodes = list(self._documents("".join(map(_unpadded, lines)) if is_task else "\n".join(lines), source))
            name = f"task {label_name}" if is_task else label_name
            if len(nodes) > 1:
                nodes = [_node_without_result(name, "it answered for several nodes")]
            elif nodes and (not is_task or nodes[0]["name"] == source):
                nodes[0]["name"] = name
            yield from nodes or [_node_without_result(name, f"no whole result: {_output_tail(lines)}")]

    def read(self, text: str, source: str) -> None:
        try:
            self._read(text, source)
            _require_within_host_limit(len(self.nodes))
        except bounds.OverLimit as error:
            raise BadInput(f"{source}: {error}") from None

    def _read(self, text: str, source: str) -> None:
        start = _START.search(text)
        if _LABELLED_START.search(text) or _GATHERED.search(text) or not start or _TOOL_LINE.search(text):
            nodes = list(self._labelled(text, source))
        else:
            nodes = list(self._documents(text, source))
        if not nodes and (not text.strip() or text.lstrip().startswith("{")) and not start:
            # What a run leaves behind when it dies before, or while, it writes.
            nodes = [self._damaged(source, "the result is empty or cut short")]
        if not nodes and not start:
            raise BadInput(f"{source} holds no result of nodemend; save one with --format json")
        for node in nodes:
            self._keep_the_later(node)

    def _keep_the_later(self, node: Node) -> None:
        """Times decide between results that have one. Otherwise, and in a tie, the one that is read last is later."""
        name, time = node["name"], times.checked_at(node)
        if time and (name not in self._newest or time >= self._newest[name][0]):
            self._newest[name] = time, node
        self.nodes[name] = self._newest[name][1] if time else node
