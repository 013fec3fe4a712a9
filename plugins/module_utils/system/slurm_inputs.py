"""The files that Slurm's daemons read at their start, and whether they have changed since."""

from __future__ import annotations

import os
import re

from ..formats import regex
from ..node import Node, recorded, remembered, unless_refused
from . import daemon_code, edits, file_changes, loader, slurm, slurm_gres, systemd

#: Settings that name a file which is run or written later, and not read at the start.
_NOT_READ = regex.lazy(r"\w*(?:prolog|epilog)\w*|\w+(?:prog|program|logfile|pidfile)")
_INCLUDE = regex.lazy(r"^[ \t]*include[ \t]+([^\s#]+)", re.MULTILINE | re.IGNORECASE)
_SPANK_PLUGIN = regex.lazy(r"^[ \t]*(?:required|optional)[ \t]+([^\s#]+)", re.MULTILINE | re.IGNORECASE)
_SLURM_PLUGIN = regex.lazy(r"(?:auth|cred|hash|select|proctrack)_\w+\.so")
_NVML = regex.lazy(r"^[^#]*\bautodetect\s*=\s*\S*nvml", re.MULTILINE | re.IGNORECASE)


def _directories(node: Node) -> list[str]:
    """Where the daemons look for gres.conf, keys and the like. nodemend_slurm_conf may name another than theirs."""
    found = slurm.config(node)
    files = (found.path if found else None, slurm.named_by_daemons(node))
    return list(dict.fromkeys(os.path.dirname(path) for path in files if path))


def _setting(node: Node, key: str) -> str:
    found = slurm.config(node)
    return found.get(key) if found else ""


@remembered
def _configuration(node: Node) -> dict[str, str]:
    """Everything beside slurm.conf, since each release reads more kinds of file there, and all that is included.

    The values are the text of the `.conf` files and of what they include.
    """
    found = slurm.config(node)
    settings = found.settings if found else {}
    not_read = {setting.value for key, setting in settings.items() if _NOT_READ.fullmatch(key)}
    beside = [path for directory in _directories(node) for path in node.glob(f"{directory}/*")]
    # A link that leads nowhere is kept: its target may have just gone.
    files = {path: "" for path in beside if path not in not_read and not file_changes.is_directory(node, path)}
    waiting = [*(found.files if found else ()), *(path for path in files if path.endswith(".conf"))]
    waiting += filter(None, [_setting(node, "plugstackconfig")])
    read = set()
    while waiting:
        path = waiting.pop()
        if path in read:
            continue
        read.add(path)
        files[path] = (node.read(path) or "") if file_changes.is_file(node, path) else ""
        for name in _INCLUDE.findall(files[path]):
            pattern = name.replace("%c", _setting(node, "clustername").lower())
            # slurm.conf resolves a relative name from the top file, and plugstack.conf from the one that includes it.
            places = dict.fromkeys(os.path.join(top, pattern) for top in (*_directories(node), os.path.dirname(path)))
            for place in [each for each in places if node.glob(each)] or list(places)[:1]:
                waiting += file_changes.matches(node, place)
    return files


def _plugin_directories(node: Node) -> list[str]:
    pids = filter(None, (systemd.service(node, daemon).pid for daemon in ("slurmd", "slurmctld")))
    loaded = [path for pid in pids for path in daemon_code.mapped(node, pid)]
    in_use = [os.path.dirname(path) for path in loaded if _SLURM_PLUGIN.fullmatch(os.path.basename(path))]
    return list(dict.fromkeys(filter(None, (*_setting(node, "plugindir").split(":"), *in_use))))


@recorded("slurm_lacks_plugin")
def lacks_plugin(node: Node, name: str) -> bool:
    """False also if Slurm's plugins cannot be found at all."""
    with unless_refused():
        installed = [path for top in _plugin_directories(node) for path in node.glob(f"{top}/*.so")]
        return bool(installed) and f"{name}.so" not in map(os.path.basename, installed)
    return False


def plugins(node: Node) -> list[str]:
    """The SPANK plugins, and NVIDIA's library if slurmd finds the GPUs with it."""
    text = "\n".join(_configuration(node).values())
    found = []
    for name in _SPANK_PLUGIN.findall(text):
        found += [name] if os.path.isabs(name) else [f"{top}/{name}" for top in _plugin_directories(node)]
    nvml = loader.resolve(node, "libnvidia-ml.so.1") if _NVML.search(text) else None
    return found + ([nvml.path] if nvml else [])


def _keys(node: Node) -> list[str]:
    """Keys and certificates that are kept elsewhere than beside slurm.conf."""
    values = " ".join(_setting(node, key) for key in ("authaltparameters", "tlsparameters", "certmgrparameters"))
    return file_changes.paths_in(values)


def missing_devices(node: Node) -> list[str]:
    """slurmd does not start while a device file that gres.conf gives this node is missing."""
    conf = slurm_gres.gres_conf(node)
    missing = [path for path in (conf.files if conf else ()) if not node.exists(path)]
    return [f"gres.conf names {path}, which is missing, so slurmd would not start" for path in missing[:1]]


def differences(node: Node, daemon: str) -> list[str]:
    pid, found = systemd.service(node, daemon).pid, slurm.config(node)
    moment = edits.started(node, pid)
    # A configless slurmd writes its copy of the files as it starts, and makes this link when that is done.
    link = node.lstat(slurm.CACHE) if found and found.cached else None
    moment = max(moment, link.st_ctime) if link else moment
    running = node.readlink(f"/proc/{pid}/exe") or ""
    watched = [*_configuration(node), *_directories(node), *_keys(node)]
    watched += [path for top in _plugin_directories(node) for path in file_changes.matches(node, f"{top}/*.so")]
    watched += node.glob(f"{os.path.dirname(running)}/slurmstepd") if daemon == "slurmd" else []
    changes = file_changes.since(node, watched, moment, daemon)
    # Unchanged files can still stop a start: SlurmUser may be gone from the user database, say.
    errors = slurm.config_errors(node, found.path) if found and found.path and not changes else []
    return changes + [f"Slurm rejects its configuration: {error}" for error in errors[:1]]
