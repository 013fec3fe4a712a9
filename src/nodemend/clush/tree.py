"""ClusterShell's topology: which hosts are behind which gateways."""

import os
import socket
from collections.abc import Iterator
from typing import Any, Self

from ClusterShell.NodeSet import NodeSet, NodeSetException
from ClusterShell.NodeUtils import GroupResolverError, GroupSourceError
from ClusterShell.Propagation import PropagationTreeRouter
from ClusterShell.Task import Task, task_self
from ClusterShell.Topology import TopologyError, TopologyParser

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import bounds
from nodemend.errors import BadInput


class _Parser(TopologyParser):  # type: ignore[misc]
    def read(self, filenames: str) -> Any:
        """ClusterShell would take a comment at the end of a line for part of a host's name."""
        lines = bounds.read(filenames).decode("utf-8-sig").splitlines()
        return self.read_file(line.partition("#")[0] for line in lines)


def _usual_file() -> str | None:
    """The one that clush itself would use."""
    existing = list(filter(os.path.exists, Task.TOPOLOGY_CONFIGS))
    return existing[-1] if existing and task_self().default("auto_tree") else None


class Tree:
    def __init__(self, topology: Any) -> None:
        self.topology = topology
        self._gateways_of = {host: list(gateways) for hosts, gateways in self._branches() for host in hosts}

    @classmethod
    def load(cls, path: str | None) -> Self | None:
        path = path or _usual_file()
        if path is None:
            return None
        here = socket.gethostname().partition(".")[0]
        try:
            return cls(_Parser(path).tree(here))
        except (TopologyError, NodeSetException, GroupResolverError, GroupSourceError, OSError, ValueError) as error:
            raise BadInput(
                f"the topology in {path} cannot be used: {error}. It needs [routes], with lines "
                f"such as `{here}: gateway[1-2]` and `gateway[1-2]: gpu[001-100]`"
            ) from None

    def new_router(self) -> Any:
        return PropagationTreeRouter(str(self.topology.root.nodeset), self.topology)

    def _branches(self) -> Iterator[tuple[NodeSet, NodeSet]]:
        return ((hosts, gateways) for hosts, gateways in self.new_router().table if hosts)

    @property
    def gateways(self) -> list[str]:
        """Those that this machine logs in to."""
        return [gateway for _, gateways in self._branches() for gateway in gateways]

    def gateways_of(self, host: str) -> list[str]:
        """Empty for a host that is reached directly."""
        return self._gateways_of.get(host, [])
