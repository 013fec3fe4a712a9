"""Network interfaces on a FakeNode."""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network import interfaces as system_interfaces
from support.rdma import answer_snippet

_UP, _LOOPBACK, _RUNNING = 0x1, 0x8, 0x40


def interfaces(node, addresses, down=()):
    """The loopback, then each name of `addresses` with its address, as getifaddrs would list them."""
    rows = [["lo", "127.0.0.1", _UP | _LOOPBACK | _RUNNING]]
    rows += [[name, address, _UP if name in down else _UP | _RUNNING] for name, address in addresses.items()]
    rows += [["lo", "::1", rows[0][2]]]
    rows.sort(key=lambda row: ":" in row[1])
    answer_snippet(node, system_interfaces.LIST, lambda: ascii(rows))


def bridge(node, name, *members):
    node.mkdir(f"/sys/class/net/{name}/bridge")
    for member in members:
        node.mkdir(f"/sys/class/net/{name}/brif/{member}")


def healthy(node):
    interfaces(node, {"eno1": "192.0.2.11"})
