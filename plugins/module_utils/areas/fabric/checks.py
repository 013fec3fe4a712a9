"""The findings of the fabric test, one for each place where a fault can lie."""

from __future__ import annotations

from ...finding import Check, Scope

PORT = Check(
    "fabric.port",
    "Each port keeps up with its rail",
    "A port is at fault if it has no link where its like have one, or if it fails with two partners that pass with "
    "others, and again alone. It may be slow, pass nothing, or pass small messages and hang on large ones, which is an "
    "MTU. On InfiniBand the finding names the switch and port at the far end of the cable.",
    scope=Scope.TRAFFIC,
)
ADAPTER = Check(
    "fabric.adapter",
    "Each RDMA adapter passes its own loopback",
    "A loopback uses no cable, so a port that also fails it has a fault in the adapter or its PCIe slot. An adapter "
    "that fails only the loopback, and passes with its partners, is not reported.",
    scope=Scope.TRAFFIC,
)
NODE = Check(
    "fabric.node",
    "The node answers, and not all of its ports fail",
    "If each of a node's several ports fails, the cause is one that they share: memory, PCIe, a setting or a firewall. "
    "A node that stops answering during the test is unknown, and nothing measured with it counts against its partners.",
    scope=Scope.TRAFFIC,
)
PATH = Check(
    "fabric.path",
    "Ports that pass with others also pass with each other",
    "Two sound ports that fail together three times, the last time alone, have a bad switch or uplink between them. "
    "The finding goes to the end that fails with more partners, or else to both, and neither node is its cause.",
    scope=Scope.TRAFFIC,
)
PAIR = Check(
    "fabric.pair",
    "No pair fails without a third port to tell which end is bad",
    "With only two nodes, or too few sound ones, a failure may lie at either end. The finding names both.",
    scope=Scope.TRAFFIC,
)
RAIL = Check(
    "fabric.rail",
    "Each rail as a whole runs near its ports' rate",
    "A fabric that is slow everywhere has no odd one out, so each rail's median is judged against the rate of its "
    "ports, or nodemend_fabric_gbps. It is only a warning if a pair reaches that rate when it runs alone.",
    scope=Scope.TRAFFIC,
)
ALL = (PORT, ADAPTER, NODE, PATH, PAIR, RAIL)
