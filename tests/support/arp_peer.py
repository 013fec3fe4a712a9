"""What a neighbour learns by ARP. It lives in the network namespace `peer` of a lab node, on the interface `switch`."""

import json

from lab.host import wait_until


def learns(node, addresses):
    """The MAC address that the peer gets for each IP address, or None if nothing answers."""

    def entries():
        return {each["dst"]: each for each in json.loads(node.output("ip -n peer -j neighbour show dev switch"))}

    def settled():
        now = entries()
        return all(address in now and now[address]["state"] != ["INCOMPLETE"] for address in addresses)

    node.run("ip -n peer neighbour flush dev switch")
    for address in addresses:
        node.run(f"ip netns exec peer bash -c 'echo >/dev/udp/{address}/9'")
    wait_until(settled, "answers to ARP", 60)
    return [entries()[address].get("lladdr") for address in addresses]


def mac_addresses(node, names):
    return [node.output(f"cat /sys/class/net/{name}/address") for name in names]
