"""Run bundles on many hosts with ClusterShell: directly, or through the gateways of a tree."""

import collections
import configparser
import contextlib
import os
import resource
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ClusterShell.Defaults import config_paths
from ClusterShell.Event import EventHandler
from ClusterShell.NodeSet import NodeSet
from ClusterShell.Propagation import RouteResolvingError
from ClusterShell.Task import task_self
from ClusterShell.Worker.Ssh import SshClient, WorkerSsh

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import redacted
from ansible_collections.nodemend.gpu.plugins.plugin_utils import bundle, deadlines
from ansible_collections.nodemend.gpu.plugins.plugin_utils.ssh import KEEPALIVE
from nodemend.clush.login import Login
from nodemend.clush.tree import Tree
from nodemend.errors import BadInput, warn

#: ssh's own exit code.
_NO_CONNECTION = 255
_SSH_PORT = 22
_COMPLAINT_LENGTH = 300
_GATEWAY_PYTHON = "CLUSTERSHELL_GW_PYTHON_EXECUTABLE"


@dataclass(frozen=True)
class Reply:
    #: None if the command never ended.
    code: int | None
    out: str = ""
    err: str = ""

    @property
    def is_lost(self) -> bool:
        return self.code in (None, _NO_CONNECTION)

    @property
    def complaint(self) -> str:
        printed = " ".join(f"{bundle.other_output(self.out)} {self.err}".split())
        return redacted(printed)[-_COMPLAINT_LENGTH:] or f"it gave no answer, and exit code {self.code}"


@dataclass(frozen=True)
class _Job:
    command: str
    stdin: bytes
    seconds: float


class _Collector(EventHandler):  # type: ignore[misc]
    """Gives one reply for each of the inventory's names in `names`, which is keyed by ClusterShell's."""

    def __init__(self, names: Mapping[str, list[str]], seconds: float, take: Callable[[str, Reply], None]) -> None:
        super().__init__()
        self._waiting, self._seconds, self._take = dict(names), seconds, take
        self._lines: dict[tuple[str, str], list[bytes]] = collections.defaultdict(list)

    def _reply(self, key: str, code: int | None, *why: str) -> None:
        out, err = (b"\n".join(self._lines.pop((key, it), ())).decode(errors="replace") for it in ("stdout", "stderr"))
        for name in self._waiting.pop(key, ()):
            self._take(name, Reply(code, out, " ".join([err, *why])))

    def give_up(self, why: str) -> None:
        for key in list(self._waiting):
            self._reply(key, None, why)

    def ev_read(self, worker: Any, node: object, sname: str, msg: bytes) -> None:
        self._lines[str(node), sname].append(msg)

    def ev_hup(self, worker: Any, node: object, rc: int | None) -> None:
        self._reply(str(node), rc)

    def ev_close(self, worker: Any, timedout: bool) -> None:
        if timedout:
            self.give_up(f"the node did not answer within {self._seconds:g} s")


def _worker_with(logins: Mapping[str, Login]) -> type:
    """ClusterShell has one set of SSH options for all hosts, and an inventory has one for each."""

    class Client(SshClient):  # type: ignore[misc]
        def _build_cmd(self) -> tuple[list[str], None]:
            (*words, key, command), _ = super()._build_cmd()
            login = logins.get(key) or Login(key)
            usual = len(shlex.split(self.worker.task.info("ssh_path") or "ssh"))
            program = [login.program] if login.program else words[:usual]
            return [*program, *login.ssh_options, *words[usual:], "--", login.address, command], None

    return type("Worker", (WorkerSsh,), {"SHELL_CLASS": Client})


def _configure(task: Any, fanout: int | None) -> None:
    """Take the connection's settings from clush.conf, as clush does."""
    config = configparser.ConfigParser(interpolation=None, default_section="Main")
    try:
        config.read(config_paths("clush.conf"), encoding="utf-8-sig")
        main = config["Main"]
        task.set_info("fanout", fanout or main.getint("fanout", task.info("fanout")))
        task.set_info("connect_timeout", main.getfloat("connect_timeout", task.info("connect_timeout")))
    except (configparser.Error, ValueError) as error:
        raise BadInput(f"clush.conf cannot be used: {' '.join(str(error).split())}") from None
    task.set_info("ssh_path", main.get("ssh_path"))
    task.set_info("ssh_user", main.get("ssh_user"))
    task.set_info("ssh_options", f"{main.get('ssh_options', '')} -oServerAliveInterval={KEEPALIVE} -T")
    for kept in ("stdout_msgtree", "stderr_msgtree"):
        task.set_default(kept, False)
    # Each connection takes three descriptors.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


class Transport:
    def __init__(
        self, logins: Mapping[str, Login], tree: Tree | None, fanout: int | None, take: Callable[[str, Reply], None]
    ) -> None:
        self._logins, self._tree, self._take = logins, tree, take
        self._jobs: dict[str, _Job] = {}
        #: By ClusterShell's name for the host.
        self._first_hops: dict[str, Login] = {}
        self._task = task_self()
        _configure(self._task, fanout)
        self._task.set_default("distant_worker", _worker_with(self._first_hops))
        if tree:
            self._task.topology = tree.topology
            self._first_hops.update({name: logins[name] for name in tree.gateways if name in logins})
            # ClusterShell would use the name of this Python, which a gateway need not have.
            os.environ.setdefault(_GATEWAY_PYTHON, "python3")

    def add(self, hosts: Sequence[str], stdin: bytes, seconds: float) -> None:
        self._jobs.update({name: _Job(self._logins[name].command, stdin, seconds) for name in hosts})

    def _name_in_tree(self, name: str) -> str | None:
        login = self._logins[name]
        # A gateway would take the usual port, on which another machine may answer for the same address.
        known_as = (name,) if login.port not in (None, _SSH_PORT) else (name, login.address)
        return next((each for each in known_as if self._tree and self._tree.gateways_of(each)), None)

    def _start(self, job: _Job, names: Mapping[str, list[str]], take: Callable[[str, Reply], None], tree: bool) -> Any:
        collector = _Collector(names, job.seconds, take)
        nodes = NodeSet.fromlist(names)
        worker = self._task.shell(
            job.command, nodes=nodes, handler=collector, timeout=job.seconds, stderr=True, tree=tree
        )
        worker.write(job.stdin)
        worker.set_write_eof()
        return collector

    def _run(self, keys: Mapping[str, str], tree: bool) -> None:
        """`keys` are ClusterShell's names for the hosts. Those with the same job share one copy of it."""
        groups: dict[_Job, dict[str, list[str]]] = {}
        for name, key in keys.items():
            groups.setdefault(self._jobs[name], {}).setdefault(key, []).append(name)
        collectors = [self._start(job, names, self._take, tree) for job, names in groups.items()]
        why = "no answer came through its gateway"
        try:
            self._task.run()
        except RouteResolvingError as error:
            why = f"{why}: {error}"
        for collector in collectors:
            collector.give_up(why)

    def _broken_gateways(self, gateways: set[str]) -> dict[str, str]:
        """Try them first: ClusterShell ends the whole run when it finds no working gateway for one host."""
        replies: dict[str, Reply] = {}
        job = _Job(f"{os.environ[_GATEWAY_PYTHON]} -c 'import ClusterShell'", b"", deadlines.ROUND_TRIP)
        self._start(job, {name: [name] for name in gateways}, replies.__setitem__, tree=False)
        self._task.run()
        return {name: f"gateway {name}: {reply.complaint}" for name, reply in replies.items() if reply.code != 0}

    def _routable(self, tree: Tree, routed: Mapping[str, str]) -> dict[str, str]:
        """Those of the hosts that have a working gateway. The others get their reply at once."""
        broken = self._broken_gateways({gateway for key in routed.values() for gateway in tree.gateways_of(key)})
        for gateway in broken:
            self._task.router.mark_unreachable(gateway)
        stranded = {name for name, key in routed.items() if broken.keys() >= set(tree.gateways_of(key))}
        for name in stranded:
            self._take(name, Reply(None, err=broken[tree.gateways_of(routed[name])[0]]))
        return {name: key for name, key in routed.items() if name not in stranded}

    def _run_behind_gateways(self, tree: Tree, user: str | None, routed: Mapping[str, str]) -> None:
        """One job at a time, because a gateway gives all standard input to the job that it has started last."""
        self._task.set_info("ssh_user", user)
        self._task.router = tree.new_router()
        rounds: dict[_Job, dict[str, str]] = {}
        for name, key in self._routable(tree, routed).items():
            rounds.setdefault(self._jobs[name], {})[name] = key
        for keys in rounds.values():
            self._run(keys, tree=True)

    def run(self) -> None:
        routed = {name: key for name in self._jobs if (key := self._name_in_tree(name))}
        if self._tree and self._jobs and not routed:
            warn("the topology has none of these hosts behind a gateway, so each is reached directly")
        # An inventory's name need not be one that ClusterShell can parse.
        direct = {name: f"nodemend-host{index}" for index, name in enumerate(self._jobs) if name not in routed}
        self._first_hops.update({key: self._logins[name] for name, key in direct.items()})
        # A gateway logs in to all its hosts as one user.
        by_user: dict[str | None, dict[str, str]] = {}
        for name, key in routed.items():
            by_user.setdefault(self._logins[name].user or self._task.info("ssh_user"), {})[name] = key
        try:
            self._run(direct, tree=False)
            if self._tree:
                for user, keys in by_user.items():
                    self._run_behind_gateways(self._tree, user, keys)
        except BaseException:
            self._task.abort(kill=True)
            raise
