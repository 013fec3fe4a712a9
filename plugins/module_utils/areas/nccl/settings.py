"""What NCCL takes from /etc/nccl.conf."""

from __future__ import annotations

import stat

from ...finding import Check, Finding, Remedy
from ...formats import nccl_conf
from ...formats.nccl_conf import PATH
from ...formats.text import count
from ...node import Node
from ...policy import Policy

SETTINGS = Check(
    "nccl.settings",
    "/etc/nccl.conf gives NCCL the values in `nccl_settings`",
    "The file is read as NCCL reads it, so a value that is quoted, exported or set again further down does not count. "
    "A job's environment and ~/.nccl.conf still win over it.",
)
CONF_FILE = Check(
    "nccl.conf_file",
    "NCCL reads each line of /etc/nccl.conf as it was meant",
    "The file is no shell script. Quotes, `export`, white space and trailing comments become part of a name or a "
    "value, nothing is expanded, and the first line for a name wins. NCCL also passes in silence over a file that the "
    "user may not read.",
    in_job=True,
)
_PRIVATE = f"not every user may read {PATH}, so NCCL ignores it in their jobs"
_OPEN_IT = Remedy(f"Run `chmod o+r {PATH}`")


def _is_private(node: Node) -> bool:
    status = node.stat(PATH)
    return bool(status and not status.st_mode & stat.S_IROTH)


def settings(node: Node, policy: Policy) -> Finding:
    if not policy.nccl_settings:
        return SETTINGS.skipped("nccl_settings is empty")
    text = node.read(PATH) or ""
    unmet, effective = nccl_conf.unmet(text, policy.nccl_settings), nccl_conf.effective(text)
    if unmet:
        steps = (f"remove {name}" if value is None else f"set {name}={value}" for name, value in unmet.items())
        return SETTINGS.fault(
            f"{PATH} differs from nccl_settings in {', '.join(unmet)}",
            [str(effective.get(name) or f"{PATH} does not set {name}") for name in unmet],
            Remedy(f"In {PATH}, {' and '.join(steps)}", role="nccl", paths=[PATH]),
        )
    if _is_private(node) and any(value is not None for value in policy.nccl_settings.values()):
        return SETTINGS.fault(_PRIVATE, remedy=_OPEN_IT)
    evidence = [str(effective[name]) for name in policy.nccl_settings if name in effective]
    return SETTINGS.ok(f"{PATH} agrees with nccl_settings", evidence)


def conf_file(node: Node, policy: Policy) -> Finding:
    if _is_private(node) and not policy.nccl_settings:
        return CONF_FILE.warn(_PRIVATE, remedy=_OPEN_IT)
    text = node.read(PATH)
    if text is None:
        return CONF_FILE.skipped(f"there is no {PATH}")
    misread = nccl_conf.misreadings(text)
    if not misread:
        # To NCCL an indented comment with a `=` in it is a setting, of a variable that nothing reads.
        meant = (each for each in nccl_conf.effective(text).values() if not each.name.lstrip().startswith("#"))
        return CONF_FILE.ok(f"NCCL reads {PATH} as written", map(str, meant))
    # Only advice: mending a line that has never had an effect would change how every job runs.
    return CONF_FILE.warn(
        f"NCCL misreads {count(len(misread), 'line')} of {PATH}",
        [f"{PATH}:{each.line} {each.text} ({each.why})" for each in misread],
        Remedy("Write each setting once, as a bare NAME=VALUE, or name it in nccl_settings to have that done"),
    )
