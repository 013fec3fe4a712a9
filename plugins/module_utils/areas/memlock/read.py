"""The memlock limit that a PAM session ends up with, worked out from the files that pam_limits would read."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...formats import dropin
from ...formats.rlimit import Limit
from ...formats.size import UNLIMITED, Size
from ...node import Node, recorded, remembered, unless_refused
from ...system import host, limits, packages, slurm, systemd
from . import limits_conf, pam
from .limits_conf import ANYONE, ROOT, Account, Outcome, Rule

LIMITS_D = "/etc/security/limits.d"
SSHD_CONFIG = "/etc/ssh/sshd_config"
_VENDOR = "/usr/etc/security"
_PAM_DIRECTORIES = ("/etc/pam.d", "/usr/lib/pam.d", "/usr/etc/pam.d")
_FIRST_PERSON = 1000
_MAX_DEPTH = 16


class Door(NamedTuple):
    """One way in which a session opens."""

    #: The PAM service: `sshd`, `login`, or `slurm` for job steps.
    service: str
    path: str
    stack: list[pam.Line]
    #: What the daemon behind the door has, and any line that set it.
    inherited: Limit
    evidence: list[str]
    #: Why the daemon does not use PAM at all, if so.
    bypass: str | None = None

    @property
    def module(self) -> pam.Line | None:
        return next((line for line in reversed(self.stack) if line.sets_limits), None)

    @property
    def conf(self) -> str | None:
        """The one file that pam_limits is told to read instead of the usual ones."""
        arguments = reversed(self.module.arguments if self.module else ())
        return next((argument[5:] for argument in arguments if argument.startswith("conf=")), None)


class Shortfall(NamedTuple):
    account: Account
    limit: Size
    #: The lines that hold it down. Empty if the limit is simply inherited.
    rules: list[Rule]

    @property
    def exempt(self) -> bool:
        return any(rule.value is None for rule in self.rules)


def _is_debian(node: Node) -> bool:
    return host.family(node) == host.DEBIAN


def pam_is_from(node: Node, minor: int) -> bool:
    """Whether Linux-PAM is 1.`minor` or later. One that no package owns is taken to be recent."""
    package = next(iter(packages.installed(node, "libpam-modules", "pam").values()), None)
    version = re.match(r"(?:[0-9]+:)?1\.([0-9]+)", package.version) if package else None
    return not version or int(version[1]) >= minor


def _pam_file(node: Node, name: str) -> str | None:
    return next(filter(node.exists, (os.path.join(directory, name) for directory in _PAM_DIRECTORIES)), None)


def _stack(node: Node, path: str | None, within: tuple[str, ...] = ()) -> list[pam.Line]:
    if path is None or path in within:
        return []
    found = []
    for line in pam.sessions(path, node.read(path) or ""):
        found += _stack(node, _pam_file(node, line.target), (*within, path)) if line.includes else [line]
    return found


def _use_pam(node: Node, path: str, depth: int = 0) -> tuple[bool, str] | None:
    """sshd takes the first value that it reads."""
    for number, line in enumerate((node.read(path) or "").split("\n"), 1):
        keyword, *values = re.findall(r'[^\s="]+', line.partition("#")[0]) or [""]
        if keyword.lower() == "usepam" and values:
            return values[0].lower() in ("yes", "true"), f"{path}:{number} {line.strip()}"
        if keyword.lower() == "include" and depth < _MAX_DEPTH:
            files = (file for value in values for file in node.glob(os.path.join("/etc/ssh", value)))
            found = next(filter(None, (_use_pam(node, file, depth + 1) for file in files)), None)
            if found:
                return found
    return None


@recorded("sshd_uses_pam")
def _sshd_uses_pam(node: Node) -> tuple[bool, str]:
    """With the line that says so."""
    return _use_pam(node, SSHD_CONFIG) or (not node.exists(SSHD_CONFIG), f"{SSHD_CONFIG} lacks `UsePAM yes`")


def _sshd(node: Node, path: str) -> Door:
    configured = limits.on_disk(node, "ssh" if _is_debian(node) else "sshd")
    pid = node.value("/run/sshd.pid")
    # Behind a socket unit, sshd need not be running.
    running = pid.isdigit() and node.value(f"/proc/{pid}/comm") == "sshd"
    inherited = limits.of_process(node, pid) if running else configured.limit or limits.DEFAULT
    used, line = _sshd_uses_pam(node)
    evidence = configured.evidence if configured.limit in (inherited, None) else []
    return Door("sshd", path, _stack(node, path), inherited, evidence, None if used else line)


@remembered
def doors(node: Node) -> list[Door]:
    """Job steps, if Slurm sends them through pam_limits; then SSH, or the console on a node without it."""
    found = []
    steps, ssh, console = (_pam_file(node, service) for service in ("slurm", "sshd", "login"))
    if steps and slurm.uses_pam(node) and slurm.is_compute(node):
        pid, unit = slurm.slurmd_pid(node), systemd.service(node, "slurmd")
        inherited = limits.of_process(node, pid) if pid else limits.at_next_start(node, unit)
        found.append(Door("slurm", steps, _stack(node, steps), inherited.capped(limits.ceiling(node)), []))
    found = [door for door in found if door.module]
    if ssh:
        found.append(_sshd(node, ssh))
    elif console:
        configured = limits.on_disk(node, "getty@")
        inherited = configured.limit or limits.DEFAULT
        found.append(Door("login", console, _stack(node, console), inherited, configured.evidence))
    return found


def _drop_ins(node: Node) -> list[str]:
    return systemd.drop_ins(node, (LIMITS_D, f"{_VENDOR}/limits.d"))


def files(node: Node, door: Door) -> list[str]:
    """What pam_limits reads, in order."""
    if door.conf:
        return [door.conf]
    main = [path for path in ("/etc/security/limits.conf", f"{_VENDOR}/limits.conf") if node.exists(path)]
    return main[:1] + _drop_ins(node)


def rules(node: Node, door: Door) -> list[Rule]:
    found = []
    for path in files(node, door):
        text = node.read(path) or ""
        lenient, strict = limits_conf.parse(path, text), limits_conf.parse(path, text, strict=True)
        found += lenient if lenient == strict or not pam_is_from(node, 6) else strict
    return found


def resets(node: Node, door: Door) -> bool:
    """Whether pam_limits starts from the limits of process 1, as Debian's did by default before 1.7."""
    return bool(door.module and "set_all" in door.module.arguments) or (_is_debian(node) and not pam_is_from(node, 7))


def _baseline(node: Node, door: Door) -> Limit:
    if not resets(node, door):
        return door.inherited
    return limits.of_process(node, 1) if node.has_booted else limits.DEFAULT


def ceiling(node: Node, door: Door) -> Size:
    """pam_limits runs inside the daemon. Where nothing may raise a hard limit, it cannot go above the daemon's."""
    return UNLIMITED if limits.may_raise(node) else door.inherited.hard


def _table(node: Node, path: str) -> list[list[str]]:
    rows = (line.split(":") for line in (node.read(path) or "").split("\n"))
    return [row for row in rows if len(row) >= 4 and row[2].isdecimal()]


@recorded("limits_account")
def _account(node: Node, domain: str) -> Account | None:
    """Someone whom the domain covers, or None if it is known to cover no person.

    Packages ship lines for accounts and groups of their own, such as `@pipewire`. A name that the local files lack
    may be in a directory service, so it counts.
    """
    users, groups = _table(node, "/etc/passwd"), _table(node, "/etc/group")
    user = next((row for row in users if row[0] == domain and row[3].isdecimal()), None)
    if user:
        own = [row for row in groups if row[2] == user[3] or domain in row[3].split(",")]
        member_of = [f"@:{user[3]}", *(name for row in own for name in (f"@{row[0]}", f"@:{row[2]}"))]
        return None if 0 < int(user[2]) < _FIRST_PERSON else Account(domain, int(user[2]), int(user[3]), member_of)
    group = next((row for row in groups if domain in (f"@{row[0]}", f"@:{row[2]}")), None)
    if group:
        people = [row for row in users if row[3] == group[2] and int(row[2]) >= _FIRST_PERSON]
        unused = int(group[2]) < _FIRST_PERSON and group[0] != "users" and not group[3].strip() and not people
        return None if unused else Account(domain, groups=(f"@{group[0]}", f"@:{group[2]}"))
    ids = limits_conf.id_range(domain)
    if ids is not None and not domain.startswith("@"):
        return Account(domain, ids[-1]) if ids and ids[-1] >= _FIRST_PERSON else None
    return Account(domain)


def _personal(node: Node, door: Door) -> tuple[list[Rule], list[Account]]:
    """The rules that can reach root or a person, and an account for each domain among them."""
    read = rules(node, door)
    accounts = {"*": ANYONE, "root": ROOT}
    for domain in dict.fromkeys(rule.domain for rule in read):
        account = accounts.get(domain) or _account(node, domain)
        if account and domain not in accounts:
            accounts[domain] = Account(*account)  # A capture gives the fields as a list.
    return [it for it in read if it.domain in accounts or limits_conf.matches(it, ROOT)], list(accounts.values())


def outcomes(node: Node, door: Door) -> list[tuple[Account, Outcome]]:
    if door.bypass or not door.module:
        return [(ANYONE, Outcome(door.inherited))]
    (read, accounts), baseline, found = _personal(node, door), _baseline(node, door), []
    for account in accounts:
        outcome = limits_conf.resolve(read, account, baseline, _is_debian(node))
        exempt = outcome.soft and outcome.soft.value is None
        # setrlimit fails as a whole, so a hard limit above the ceiling leaves both as they were.
        refused = outcome.limit.hard > ceiling(node, door)
        found.append((account, outcome._replace(limit=door.inherited) if exempt or refused else outcome))
    return found


def shortfalls(node: Node, door: Door, least: Size) -> list[Shortfall]:
    """Who gets less than `least`. Those whom `*` already stands for are left out."""
    found: list[Shortfall] = []
    for account, (limit, soft, hard) in outcomes(node, door):
        refused = hard if hard and hard.value and hard.value > ceiling(node, door) else None
        deciding = (rule for rule in dict.fromkeys((soft, hard)) if rule)
        blamed = [rule for rule in deciding if rule is refused or rule.value is None or rule.value < least]
        repeated = found and found[0].account is ANYONE and found[0][1:] == (limit.soft, blamed)
        # What a job step merely inherits is slurmd's limit, which has a check of its own.
        slurmds = door.service == "slurm" and not blamed and limit == door.inherited
        if limit.soft < least and not repeated and not slurmds:
            found.append(Shortfall(account, limit.soft, blamed))
    return found


def profile_lines(node: Node, least: Size) -> list[str]:
    """Lines in the shells' start-up files that set a lower limit after PAM has set its own."""
    found = []
    for path in ("/etc/profile", *node.glob("/etc/profile.d/*.sh"), "/etc/bash.bashrc", "/etc/bashrc"):
        with unless_refused():  # A file that this user cannot read is not run for them either.
            for number, line in enumerate((node.read(path) or "").split("\n"), 1):
                ulimit = re.match(r"[^#]*\bulimit\b[^;&|#]*\s-[SH]*l[SH]*\s+([0-9]+)", line)
                if ulimit and int(ulimit[1]) < least.kib:
                    found.append(f"{path}:{number} {line.strip()}")
    return found


def plan(node: Node, least: Size) -> dict[str, str]:
    """The new text of each file that must change for every session to get `least`."""
    usable = [door for door in doors(node) if not door.bypass and ceiling(node, door) >= least]
    texts = {}
    for door in (each for each in usable if shortfalls(node, each, least)):
        sharing = [each for each in usable if each.conf == door.conf]
        baselines = [_baseline(node, each) for each in sharing]
        most = min(ceiling(node, each) for each in sharing)
        lines = limits_conf.raising(_personal(node, door)[0], least, baselines, _is_debian(node), most)
        path = door.conf or os.path.join(LIMITS_D, dropin.last_name(_drop_ins(node), "memlock"))
        if lines:
            texts[path] = limits_conf.with_lines(node.read(path) or dropin.HEADER, lines)
        # After the limits, so that no login meets the module while they are still low.
        if not door.module:
            first = any(line.may_end_the_stack for line in door.stack)
            texts[f"/etc/pam.d/{door.service}"] = pam.with_limits(node.read(door.path) or "", first)
    return texts
