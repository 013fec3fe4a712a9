"""Replace whatever in a capture tells whose machine it is."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from ..node import CannotLook, Node
from ..system import slurm
from ..system.packages import DPKG
from .pseudonyms import Pseudonyms

_FIRST_PERSON, _NOBODY = 1000, 65534
_NAME = r"(?=[0-9._-]*[^\W0-9_])\w(?:[\w.-]|\[[0-9,-]+\])*(?<![.-])"
#: In each, the group is a list of hosts, users or groups.
_NAMED_AFTER = (
    r"(?i)\b(?:NodeName|NodeHostName|NodeAddr|ClusterName|SLURM_CONF_SERVER) ?= ?(\S+)",
    r"--conf-server[=\s\0]([^\s\0]+)",
    r"\bhost \"([^\"]+)\"",
    # Who drained the node, and who built the driver.
    r"\[([\w.-]+)@[0-9]",
    r"\(([\w.-]+@[\w.-]+)\)",
    # A mail address, which the name of a unit resembles.
    r"(?<![\w/.-])([\w.-]+@(?![\w.-]*\.(?:service|slice|socket))[A-Za-z][\w-]*\.[\w.-]+)",
    # A file server.
    r"(?m)^(?:/proc/mounts )?(?://)?([\w.,@:-]+?):?/\S* \S+ (?:nfs|cifs|smb|lustre|ceph|fuse|wekafs|beegfs)",
    r"(?m)^User=(\S+)",
)
#: A partition's name is often an ordinary word, such as `debug`, so it is replaced only where it is known to be one.
_PARTITIONS = re.compile(r"(?<=\bPartitions=)\S+")
#: So is a container's, which a hazard gives.
_CONTAINERS = re.compile(r"((?:from|stop|kill|for|;) containers? )([\w.-]+(?:, (?!because )[\w.-]+)*)")
_HOME = re.compile(r"(?<=/)((?:home|homes|users?|u)/)(?!(?:kubernetes|[0-9]+)(?![\w.@-]))([\w.@-]+)")
_FOUR_GROUPS = r"[0-9a-f]{4}(?::[0-9a-f]{4}){3}"
_NO_GROUP_BEFORE = r"\b(?<!::)(?<!\b[0-9a-f]{2}:)(?<!\b[0-9a-f]{4}:)"
_IDENTIFIERS = re.compile(
    r"(?P<serial>\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32}\b"
    rf"|{_NO_GROUP_BEFORE}(?:{_FOUR_GROUPS}|[0-9a-f]{{2}}(?::[0-9a-f]{{2}}){{5}}(?:(?::[0-9a-f]{{2}}){{14}})?)"
    r"(?!\w|:[0-9a-f:])"
    # A GUID in one piece. Masks and addresses in memory start otherwise.
    r"|(?:(?<=\b0x)|\b(?=[0-9]*[a-f]))(?!0000|ffff)[0-9a-f]{16}\b"
    r"|(?<=\b(?:enx|wlx))[0-9a-f]{12}\b|(?<=Serial Number: )\w+)"
    # A version, as in libibverbs.so.1.14.44.0, has more before or after it.
    r"|(?P<address>(?<![\w.~+-])[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?![\w~+-]|\.\w)"
    r"|(?<![\w:.])(?=[0-9a-f]*:[0-9a-f]*:)[0-9a-f:]{3,39}(?<![^:]:)(?![\w]|\.\w))",
    re.IGNORECASE,
)
#: Words that mean something to the checks, whoever is called so.
_RESERVED = """root localhost localdomain default all none null withheld unlimited infinity soft hard session required
optional include nvidia gpu slurm docker containerd cri runc linux ubuntu debian rocky centos fedora ib eth lo bond
memlock true false yes no state error failed running active enabled loaded process down idle drain local name type
path version node user home tmpfs overlay nfs err size kind message
read run list stat etc var log boot grub security limits profile cuda compute utility cluster debug
com org a b n id in not apt bash bashrc cache cdi cfg cm completed config control core csv daemon dnf dpkg ecc
errors fabric format found freedesktop fstab generator gnu grubenv hooks identity ifname info input json kubernetes
lib64 libnccl locked login login1 manager memory nccl nodemend nodename open opt pid property pt query runtimes sbin
sessions sh socket sources success toml total ulimits updates volatile wayland"""
#: The names in these directories are the system's own, unless they are in one of the site's.
_SYSTEM = re.compile(r"/(?:sys/(?!fs/)|proc/|dev/(?!shm/|mapper/|disk/)|(?:usr/)?(?:s?bin|lib(?:32|64|exec)?)/)")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(each)


def _replaced(value: Any, replace: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {replace(key): _replaced(each, replace) for key, each in value.items()}
    if isinstance(value, list):
        return [_replaced(each, replace) for each in value]
    return replace(value) if isinstance(value, str) else value


def _is_software(path: str) -> bool:
    """Lists of packages and modules name nobody, and their versions can look like addresses."""
    if path.startswith("/sys/"):
        return path.endswith(("version", "/fw_ver"))
    return path.startswith((DPKG, "/lib/modules/", "/usr/lib/modules/")) or path.endswith("/os-release")


def _people(node: Node) -> Iterator[str]:
    for path in ("/etc/passwd", "/etc/group"):
        with contextlib.suppress(CannotLook):
            for name, number in re.findall(r"(?m)^([^:\n]+):[^:\n]*:([0-9]+):", node.read(path) or ""):
                if _FIRST_PERSON <= int(number) != _NOBODY:
                    yield name
    yield from (node.environ.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER", "SLURM_JOB_USER"))


def _neighbours(node: Node) -> Iterator[str]:
    """The capture leaves these settings out, but an error message may give their values."""
    with contextlib.suppress(CannotLook):
        yield from re.findall(r"(?m)^(?:search|domain)\s(.*)", node.read("/etc/resolv.conf") or "")
    with contextlib.suppress(CannotLook):
        config = slurm.config(node)
        if config:
            yield from map(config.get, ("slurmctldhost", "controlmachine", "accountingstoragehost"))


def _names(document: Mapping[str, Any], text: str, node: Node) -> set[str]:
    accounts = document["answers"].get("limits_account", {})
    lists = [
        document["name"],
        document["environment"].get("SLURMD_NODENAME", ""),
        document["environment"].get("SLURM_CONF_SERVER", ""),
        document["environment"].get("NCCL_COMM_ID", ""),
        document["files"].get("/etc/hosts", ""),
        *(each["out"] for each in document["commands"] if each["argv"][1:3] == ["show", "aliases"]),
        # An account without an answer is a package's own.
        *_strings([[domain, account] for domain, account in accounts.items() if account]),
        *(found for pattern in _NAMED_AFTER for found in re.findall(pattern, text)),
        *(name for _, name in _HOME.findall(text)),
        *_people(node),
        *_neighbours(node),
        *re.findall(rf"(?i)\b{re.escape(document['name'])}(?:\.[a-z][a-z-]+){{2,}}\b", text),
    ]
    names = set(re.findall(rf"(?<![\w.-]){_NAME}", _IDENTIFIERS.sub(" ", "\n".join(lists)).lower()))
    # A host is also known without its domain, and each domain without the host. Other hosts are known by the domain.
    domains = {name.split(".", at)[-1] for name in names for at in range(1, name.count("."))} - {"nvidia.com"}
    dotted = re.findall(r"(?<![\w.-])[\w-]+(?:\.[\w-]+){2,}", text.lower())
    names.update(name for name in dotted if name.endswith(tuple(f".{domain}" for domain in domains)))
    return names | domains | {name.partition(".")[0] for name in names}


def _siblings(names: set[str], vocabulary: set[str]) -> Iterator[str]:
    """Patterns for the nodes that differ from a known one by their number."""
    numbered = (re.fullmatch(r"([\w-]{2,}[a-z_-])[0-9\[][0-9,\[\]-]*", name) for name in names)
    for stem in sorted({match[1] for match in numbered if match}):
        if stem.strip("-_") not in vocabulary and not any(re.fullmatch(rf"{stem}[0-9]+", word) for word in vocabulary):
            yield rf"{stem}(?:[0-9]+|(?=\[[0-9]))"


def _vocabulary(document: Mapping[str, Any]) -> set[str]:
    """A host called `munge` cannot be told from the program, and gives nothing away."""
    paths = [path for key in ("files", "links", "absent", "directories") for path in document[key]]
    system = [path for path in paths if _SYSTEM.match(path)]
    programs = [word for each in document["commands"] for word in each["argv"][:2]]
    models = [gpu.get("name", "").replace("-", " ") for gpu in document.get("gpus", ())]
    tables = [document, document.get("verbs", {}), *document.get("gpus", ()), *document["commands"]]
    tables += [document[key] for key in ("answers", "failures", "clock", "units")]
    tables += [each for key in ("units", "status", "filesystems") for each in document[key].values()]
    fixed = [*system, *{field for table in tables for field in table}, *programs, *models, _RESERVED]
    # A name is also replaced inside a word, so a user `ml` would spoil libnvidia-ml.so.
    return set(re.findall(r"[\w-]+", " ".join(fixed).lower()) + re.findall(r"[a-z0-9]+", " ".join(fixed).lower()))


def anonymised(document: Mapping[str, Any], node: Node, key: bytes) -> dict[str, Any]:
    pseudonyms, plain = Pseudonyms(key), json.loads(json.dumps(document))
    software = {path: text for path, text in plain["files"].items() if _is_software(path)}
    listings = [each for each in plain["commands"] if each["argv"][0] in ("rpm", "modinfo")]
    plain["files"] = {path: text for path, text in plain["files"].items() if path not in software}
    plain["commands"] = [each for each in plain["commands"] if each not in listings]
    vocabulary = _vocabulary(plain)
    found = _names(plain, "\n".join(_strings(plain)), node)
    # Of ubuntu.example.com only the domain goes, as the short name stays.
    names = {name.partition(".")[2] if name.partition(".")[0] in vocabulary else name for name in found}
    names -= {"", *vocabulary}
    others = {name: pseudonyms.name(name) for name in names}
    serials = (gpu.get("serial", "") for gpu in plain.get("gpus", ()))
    others.update(
        {serial.lower(): pseudonyms.serial(serial) for serial in serials if serial.isalnum() and serial.strip("0")}
    )
    known = "|".join([*map(re.escape, sorted(others, key=len, reverse=True)), *_siblings(names, vocabulary)]) or "(?!)"
    # One pass, so that nothing is replaced twice.
    pattern = re.compile(rf"{_IDENTIFIERS.pattern}|(?P<name>(?<![A-Za-z0-9])(?:{known})(?![A-Za-z0-9]))", re.IGNORECASE)

    def other(match: re.Match[str]) -> str:
        if match["name"]:
            return others.get(match[0].lower()) or pseudonyms.name(match[0])
        return pseudonyms.serial(match[0]) if match["serial"] else pseudonyms.address(match[0])

    identity = {name: plain.pop(name) for name in ("arch", "kernel", "binary")}
    changed = _replaced(plain, lambda text: pattern.sub(other, text))
    for command in changed["commands"]:
        command["out"] = _PARTITIONS.sub(lambda match: pseudonyms.name(match[0]), command["out"])
    changed["answers"] = _replaced(
        changed["answers"], lambda text: _CONTAINERS.sub(lambda match: match[1] + pseudonyms.name(match[2]), text)
    )
    changed["files"].update(software)
    changed["commands"] += listings
    return {"capture": changed["capture"], "anonymised": True, **identity, **changed}
