"""Network interfaces, RoCE ports and their ARP settings on a FakeNode."""

import ipaddress
import json

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network import interfaces as system_interfaces
from support import rdma

_UP, _LOOPBACK, _RUNNING = 0x1, 0x8, 0x40
CONF = "/proc/sys/net/ipv4/conf"


def interfaces(node, addresses, down=()):
    """The loopback, then each name of `addresses` with its address, as getifaddrs would list them."""
    rows = [["lo", "127.0.0.1", _UP | _LOOPBACK | _RUNNING]]
    rows += [[name, address, _UP if name in down else _UP | _RUNNING] for name, address in addresses.items()]
    rows += [["lo", "::1", rows[0][2]]]
    rows.sort(key=lambda row: ":" in row[1])
    rdma.answer_snippet(node, system_interfaces.LIST, lambda: ascii(rows))


def bridge(node, name, *members):
    node.mkdir(f"/sys/class/net/{name}/bridge")
    for member in members:
        node.mkdir(f"/sys/class/net/{name}/brif/{member}")


def gid_table(node, adapter, interface, *addresses):
    """As mlx5 fills it: RoCE v1 and v2 for the link-local address, then for each other. None leaves two slots empty."""
    port = f"/sys/class/infiniband/{adapter}/ports/1"
    for pair, address in enumerate(("fe80::200:5eff:fe00:5301", *addresses, None)):
        spelt = address if ":" in (address or "") else f"::ffff:{address}" if address else "::"
        gid = ipaddress.IPv6Address(spelt).packed.hex(":", 2)
        for slot, kind in enumerate(("IB/RoCE v1", "RoCE v2"), 2 * pair):
            node.put(f"{port}/gids/{slot}", f"{gid}\n")
            if address:
                node.put(f"{port}/gid_attrs/types/{slot}", f"{kind}\n")
                node.put(f"{port}/gid_attrs/ndevs/{slot}", f"{interface}\n")


def routes(node, *rows):
    """/proc/net/route, with a default route and then each (interface, network) that is directly connected."""
    lines = ["Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow\tIRTT"]
    lines.append("eno1\t00000000\t010200C0\t0003\t0\t0\t0\t00000000\t0\t0\t0")
    for name, text in rows:
        subnet = ipaddress.ip_network(text, strict=False)
        destination, mask = (each.packed[::-1].hex().upper() for each in (subnet.network_address, subnet.netmask))
        lines.append(f"{name}\t{destination}\t00000000\t0001\t0\t0\t0\t{mask}\t0\t0\t0")
    node.put("/proc/net/route", "".join(f"{line}\n" for line in lines))


def arp(node, *names, **settings):
    for name in names:
        for setting, value in settings.items():
            node.put(f"{CONF}/{name}/{setting}", f"{value}\n")


def source_rules(node, *sources):
    """What `ip -j rule` prints, with a rule for each address or network."""
    rules = [{"priority": 0, "src": "all", "table": "local"}]
    for table, (source, _, length) in enumerate((each.partition("/") for each in sources), 100):
        rules.append(
            {"priority": table, "src": source, "table": str(table), **({"srclen": int(length)} if length else {})}
        )
    node.answer("ip -j rule", json.dumps([*rules, {"priority": 32766, "src": "all", "table": "main"}]))


def sysctl(node):
    """A stand-in for `sysctl -w`."""

    def write(argv):
        key, _, value = argv[-1].partition("=")
        node.put(f"/proc/sys/{key}", f"{value}\n")

    node.answer("sysctl", write)


def roce(node, *addresses, mtu=9000, gbps=400):
    """An adapter mlx5_N with the interface rdmaN for each address with its prefix length, and eno1 beside them."""
    ports = {f"rdma{index}": address for index, address in enumerate(addresses)}
    for index, (name, address) in enumerate(ports.items()):
        device = rdma.adapter(node, f"mlx5_{index}", f"0000:{0xC0 + index:02x}:00.0", "Ethernet", gbps=gbps)
        gid_table(node, f"mlx5_{index}", name, address.partition("/")[0])
        node.put(f"{device}/net/{name}/mtu", f"{mtu}\n")
        node.symlink(f"/sys/class/net/{name}", f"{device}/net/{name}")
    interfaces(node, {"eno1": "192.0.2.11", **{name: address.partition("/")[0] for name, address in ports.items()}})
    routes(node, ("eno1", "192.0.2.0/24"), *ports.items())
    arp(node, "all", "eno1", *ports, arp_ignore=0, arp_announce=0, arp_filter=0, rp_filter=0)
    source_rules(node)


def healthy(node):
    interfaces(node, {"eno1": "192.0.2.11"})
