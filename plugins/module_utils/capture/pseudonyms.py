"""Other names for hosts, people, addresses and serial numbers. One key always gives the same, and cannot be undone."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import random
import re
import string

#: First bytes that say what kind of IPv4 address it is, and nothing of the site.
_SPECIAL_NETWORKS = (0, 10, 127, 169, *range(224, 256))
_ORDINARY_NETWORKS = [byte for byte in range(256) if byte not in _SPECIAL_NETWORKS]


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def _random(self, *subject: object) -> random.Random:
        return random.Random(hmac.new(self._key, ascii(subject).encode(), hashlib.sha256).digest())

    def _spelt(self, text: str, alphabet: str, length: int) -> str:
        return "".join(self._random(text.lower()).choices(alphabet, k=length))

    def name(self, name: str) -> str:
        """A node keeps its number, so that gpu07 is still among gpu[01-16]. A name made of an address keeps nothing."""
        # Label by label, so that a host has the same name with its domain and without.
        return ".".join(map(self._label, name.lower().split(".")))

    def _label(self, label: str) -> str:
        holds_address = re.search(r"[0-9]+(?:[-_][0-9]+){3}|[0-9a-f]{8}|[0-9]{5}|^[0-9]+$", label)
        if holds_address:
            label = re.sub(r"[0-9]+", lambda run: self._spelt(label + run[0], string.digits, len(run[0]) + 1), label)
        return re.sub(r"[^\W\d_]+", lambda run: self._spelt(run[0], string.ascii_lowercase, 6), label)

    def serial(self, text: str) -> str:
        """Of a UUID, GUID or MAC address too: the same punctuation, with other digits."""
        digits = re.sub(r"[^0-9A-Za-z]", "", text)
        if not digits.strip("0") or not digits.lower().strip("f"):
            return text
        others = iter(self._spelt(digits, "0123456789abcdef", len(digits)))
        return re.sub(r"[0-9A-Za-z]", lambda _: next(others), text)

    def _shuffled(self, address: bytes, kept: int) -> bytes:
        """Each byte depends on those before it, so that two addresses in one network stay in one."""
        rest = (self._random(address[:at]).sample(range(256), 256)[address[at]] for at in range(kept, len(address)))
        return address[:kept] + bytes(rest)

    def _ipv4(self, address: ipaddress.IPv4Address) -> ipaddress.IPv4Address:
        first = address.packed[0]
        if first in (0, 127) or first >= 224:
            return address
        others = self._random("networks").sample(_ORDINARY_NETWORKS, len(_ORDINARY_NETWORKS))
        network = dict(zip(_ORDINARY_NETWORKS, others)).get(first, first)
        shuffled = self._shuffled(address.packed, 2 if address.is_link_local else 1)
        return ipaddress.IPv4Address(bytes([network]) + shuffled[1:])

    def _ipv6(self, address: ipaddress.IPv6Address) -> ipaddress.IPv6Address:
        if address.ipv4_mapped:
            return ipaddress.IPv6Address(address.packed[:12] + self._ipv4(address.ipv4_mapped).packed)
        if int(address) <= 1 or address.is_multicast:
            return address
        network = self._shuffled(address.packed[:8], 8 if address.is_link_local else 1)
        # In a GID the second half is the port's GUID.
        return ipaddress.IPv6Address(network + bytes.fromhex(self.serial(address.packed[8:].hex())))

    def address(self, text: str) -> str:
        """Loopback, link-local and multicast addresses stay what they are. Text that is no address comes back."""
        try:
            address = ipaddress.ip_address(text)
        except ValueError:
            return text
        if isinstance(address, ipaddress.IPv4Address):
            return str(self._ipv4(address))
        other = self._ipv6(address)
        # sysfs writes a GID in full.
        return ":".join(re.findall("....", other.packed.hex())) if len(text) == 39 else str(other)

    def host(self, name: str) -> str:
        """An inventory may name a host by its address."""
        return self.address(name) if re.fullmatch(r"[0-9.]+|[0-9a-fA-F:]*:[0-9a-fA-F:]*", name) else self.name(name)
