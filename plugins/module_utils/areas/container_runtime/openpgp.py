"""OpenPGP public keys, between their two forms. Minimal nodes have no gpg to do it."""

from __future__ import annotations

import base64
import re

_BLOCK = re.compile(rb"-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----", re.DOTALL)
#: The first byte of a public-key packet, in the old format with each kind of length and in the new format.
_PUBLIC_KEY = (b"\x98", b"\x99", b"\x9a", b"\xc6")


def binary(key: bytes) -> bytes:
    """The keyring in `key`, armoured or not. Raises `ValueError` for anything else, such as a proxy's error page."""
    if not key.startswith(_PUBLIC_KEY):
        blocks = ([line.strip() for line in block.splitlines()] for block in _BLOCK.findall(key))
        bodies = (
            b"".join(line for line in lines if b":" not in line and not re.fullmatch(rb"=.{4}", line))
            for lines in blocks
        )
        key = b"".join(base64.b64decode(body, validate=True) for body in bodies)
    if not key.startswith(_PUBLIC_KEY):
        raise ValueError("it is not an OpenPGP public key")
    return key
