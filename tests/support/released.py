"""The files that release 0.1.0 left on nodes, for a FakeNode or a lab node."""

import base64
import json
import lzma
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "fixtures/released/0.1.0"
BOOT_ID = "00000000-0000-4000-8000-000000000010"
CODE, PROGRAM = "/usr/local/lib/nodemend/health.py", "/usr/local/sbin/nodemend-health"
TIMER = "/etc/systemd/system/nodemend-health.timer"
TIMER_LINK = "/etc/systemd/system/timers.target.wants/nodemend-health.timer"
LOCK, MARKER = "/var/lib/nodemend/lock.json", "/var/lib/nodemend/maintenance.json"
JOURNALS = "/var/lib/nodemend/journal"
SSHD = "/etc/pam.d/sshd"
SLURMD_DROP_IN = "/etc/systemd/system/slurmd.service.d/zz-nodemend-memlock.conf"
LOGIN_DROP_IN = "/etc/security/limits.d/zz-nodemend-memlock.conf"


def files(tree):
    """The contents of `repaired`, `killed` or `healthcheck`, by path on the node."""
    found = {}
    for file in sorted(path for path in (RELEASE / tree).rglob("*") if path.is_file()):
        path, content = f"/{file.relative_to(RELEASE / tree)}", file.read_bytes()
        found[path.removesuffix(".xz")] = lzma.decompress(content) if path.endswith(".xz") else content
    return found


def put(node, tree):
    for path, content in files(tree).items():
        private = path == LOCK or path.startswith(JOURNALS)
        node.put(path, content, mode=0o600 if private else 0o755 if path == PROGRAM else 0o644)


def journal(tree):
    (content,) = (content for path, content in files(tree).items() if path.startswith(JOURNALS))
    return json.loads(content)


def sshd_before_the_repair():
    (entry,) = (entry for entry in journal("repaired")["entries"] if entry["path"] == SSHD)
    return base64.b64decode(entry["before"]["content"])


def lock(expires):
    """The killed run's lock, with another time."""
    return json.dumps({**json.loads(files("killed")[LOCK]), "expires": int(expires)})


def drain_reason(tree):
    return (RELEASE / f"{tree}.reason").read_text().strip()
