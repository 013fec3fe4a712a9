"""Tell later whether something has changed, without keeping what it was."""

from __future__ import annotations

import hashlib
import json

#: A plain hash of a file would let anyone who knows the rest of it try billions of passwords a second.
_ROUNDS = 200_000


def fingerprint(value: object, salt: str) -> str:
    """Of anything that JSON can hold."""
    data = json.dumps(value, sort_keys=True).encode()
    return f"fingerprint {hashlib.pbkdf2_hmac('sha256', data, salt.encode(), _ROUNDS, 12).hex()}"
