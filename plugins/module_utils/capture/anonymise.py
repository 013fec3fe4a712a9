"""Replace whatever in a capture tells whose machine it is."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from ..node import CannotLook, Node
from ..system.packages import DPKG
from .pseudonyms import Pseudonyms

_FIRST_PERSON, _NOBODY = 1000, 65534
_NAME = r"[A-Za-z](?:[\w.-]|\[[0-9,-]+\])*"
#: In each, the group is a list of hosts, users or groups.
_NAMED_AFTER = (
    r"(?i)\b(?:NodeName|NodeHostName|NodeAddr|ClusterName|SLURM_CONF_SERVER) ?= ?(\S+)",
    r"--conf-server[=\s\0]([^\s\0]+)",
    r"\bhost \"([^\"]+)\"",
    # Who drained the node, and who built the driver.
    r"\[([\w.-]+)@[0-9]",
    r"\(([\w.-]+@[\w.-]+)\)",
    # A file server.
    r"(?m)^(?:/proc/mounts )?(?://)?([\w.,@:-]+?):?/\S* \S+ (?:nfs|cifs|smb|lustre|ceph|fuse|wekafs|beegfs)",
    r"(?m)^User=(\S+)",
)
#: A partition's name is often an ordinary word, such as `debug`, so it is replaced only where it is known to be one.
_PARTITIONS = re.compile(r"(?<=\bPartitions=)\S+")
_HOME = re.compile(r"(?<=/)((?:home|homes|users?|u)/)(?!(?:kubernetes|[0-9]+)(?![\w.@-]))([\w.@-]+)")
_FOUR_GROUPS = r"[0-9a-f]{4}(?::[0-9a-f]{4}){3}"
_IDENTIFIERS = re.compile(
    r"(?P<serial>\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32}\b"
    rf"|(?<![\w:])(?:{_FOUR_GROUPS}|[0-9a-f]{{2}}(?::[0-9a-f]{{2}}){{5}}(?:(?::[0-9a-f]{{2}}){{14}})?)(?![\w:])"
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
path version node user home tmpfs overlay nfs argv rc out err uid gid size free kind message
wall tick read run list stat etc var log boot grub security limits profile cuda compute utility cluster debug"""
#: The names in these directories are the system's own, unless they are in one of the site's.
_SYSTEM = ("/sys/", "/proc/", "/dev/", "/usr/", "/lib", "/bin/", "/sbin/")
_SITE = ("/sys/fs/", "/dev/shm/", "/dev/mapper/", "/dev/disk/", "/usr/local/", "/usr/home/")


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
    return path.startswith((DPKG, "/lib/modules/", "/usr/lib/modules/")) or path.endswith("/os-release")


def _people(node: Node) -> Iterator[str]:
    for path in ("/etc/passwd", "/etc/group"):
        with contextlib.suppress(CannotLook):
            for name, number in re.findall(r"(?m)^([^:\n]+):[^:\n]*:([0-9]+):", node.read(path) or ""):
                if _FIRST_PERSON <= int(number) != _NOBODY:
                    yield name
    yield from (node.environ.get(name, "") for name in ("USER", "SUDO_USER"))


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
    ]
    names = {name for each in lists for name in re.findall(rf"(?<![\w.:-]){_NAME}", each.replace(":", " "))}
    # A host is also known without its domain, and the domain without the host.
    return names | {part for name in names for part in name.split(".", 1) if "." in part or name.startswith(part)}


def _vocabulary(document: Mapping[str, Any]) -> set[str]:
    """A host called `munge` cannot be told from the program, and gives nothing away."""
    paths = [path for key in ("files", "links", "absent", "directories") for path in document[key]]
    system = [path for path in paths if path.startswith(_SYSTEM) and not path.startswith(_SITE)]
    programs = [each["argv"][0] for each in document["commands"]]
    models = [gpu.get("name", "").replace("-", " ") for gpu in document.get("gpus", ())]
    fixed = [*system, *document, *document["units"], *programs, *models, _RESERVED]
    return {word.lower() for text in fixed for word in re.findall(r"[\w-]+", text)}


def anonymised(document: Mapping[str, Any], node: Node, key: bytes) -> dict[str, Any]:
    pseudonyms, plain = Pseudonyms(key), json.loads(json.dumps(document))
    software = {path: text for path, text in plain["files"].items() if _is_software(path)}
    listings = [each for each in plain["commands"] if each["argv"][0] in ("rpm", "modinfo")]
    plain["files"] = {path: text for path, text in plain["files"].items() if path not in software}
    plain["commands"] = [each for each in plain["commands"] if each not in listings]
    vocabulary = _vocabulary(plain)
    found = _names(plain, "\n".join(_strings(plain)), node)
    others = {name.lower(): pseudonyms.name(name) for name in found if name.lower() not in vocabulary}
    serials = (gpu.get("serial", "") for gpu in plain.get("gpus", ()))
    others.update(
        {serial.lower(): pseudonyms.serial(serial) for serial in serials if serial.isalnum() and serial.strip("0")}
    )
    known = "|".join(map(re.escape, sorted(others, key=len, reverse=True))) or "(?!)"
    # One pass, so that nothing is replaced twice.
    pattern = re.compile(rf"(?P<name>(?<![A-Za-z0-9])(?:{known})(?![A-Za-z0-9]))|{_IDENTIFIERS.pattern}", re.IGNORECASE)

    def other(match: re.Match[str]) -> str:
        if match["name"]:
            return others.get(match[0].lower()) or pseudonyms.name(match[0])
        return pseudonyms.serial(match[0]) if match["serial"] else pseudonyms.address(match[0])

    identity = {name: plain.pop(name) for name in ("arch", "kernel", "binary")}
    changed = _replaced(plain, lambda text: pattern.sub(other, text))
    for command in changed["commands"]:
        command["out"] = _PARTITIONS.sub(lambda match: pseudonyms.name(match[0]), command["out"])
    changed["files"].update(software)
    changed["commands"] += listings
    return {"capture": changed["capture"], "anonymised": True, **identity, **changed}
