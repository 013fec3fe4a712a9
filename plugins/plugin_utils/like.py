"""Read the capture that `nodemend_like` names. It is on the controller, and only its hardware goes to the hosts."""

from __future__ import annotations

import os

from ..module_utils.capture import document
from ..module_utils.formats.text import error_line
from ..module_utils.policy import Policy, PolicyError
from ..module_utils.system import intended


def resolved(policy: Policy) -> Policy:
    """The policy with the capture's hardware in place of its path. A running node has hardware of its own."""
    path = policy.nodemend_like
    if path is None or path.startswith(intended.PACKED):
        return policy
    if not policy.for_next_boot:
        return Policy({**policy.to_json(), "nodemend_like": None})
    try:
        with open(os.path.expanduser(path), "rb") as file:
            capture = document.load(file.read(document.MAX_BYTES + 1))
    except (OSError, document.BadCapture) as error:
        cause = f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else error
        raise PolicyError(error_line(f"--like (nodemend_like): {path}: {cause}")) from None
    return Policy({**policy.to_json(), "nodemend_like": intended.packed(capture)})
