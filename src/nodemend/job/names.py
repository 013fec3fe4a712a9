"""One name for each of a job's nodes. Slurm, the inventory, a log and NCCL's RAS may each have another."""

from collections.abc import Iterable, Mapping, Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import Job
from nodemend.run.from_log import HostNames as Index


class Names:
    def __init__(
        self,
        job: Job,
        aliases: Mapping[str, Sequence[str]],
        inventory: Sequence[str],
        called: Mapping[str, str] | None = None,
    ) -> None:
        """`called` has the target's host for each name that a host gives itself."""
        called = called or {}
        in_target, by_own_name = Index(inventory), Index(list(called))

        def host_of(*names: str) -> str | None:
            found = [*map(in_target.find, names), *(called.get(by_own_name.find(name) or "") for name in names)]
            return next(filter(None, found), None)

        #: The target's name for each of Slurm's, in the job's order.
        self.hosts: dict[str, str] = {}
        #: Slurm's names for those that the target lacks.
        self.outside: list[str] = []
        self._known_as: dict[str, str] = {}
        for node in job.nodes:
            names = [node, *aliases.get(node, ())]
            host = host_of(*names)
            if host:
                self.hosts[node] = host
            else:
                self.outside.append(node)
            self._known_as.update(dict.fromkeys([*names, host or node], host or node))
        self._index = Index(list(self._known_as))
        self._addresses: dict[str, set[str]] = {}
        self.submit_host = host_of(job.submit_host, self.find(job.submit_host) or job.submit_host)

    @property
    def all(self) -> list[str]:
        return list(dict.fromkeys([*self.hosts.values(), *self.outside]))

    def add_addresses(self, host: str, addresses: Iterable[str]) -> None:
        for address in addresses:
            self._addresses.setdefault(address, set()).add(host)

    def find(self, name: str) -> str | None:
        """The job's node with this name or address. An address that several have, such as docker0's, names none."""
        owners = self._addresses.get(name, set())
        if len(owners) == 1:
            return next(iter(owners))
        return self._known_as.get(self._index.find(name) or "")
