"""Runs on a node: print the type, mode, owner and content of everything under the given paths, as JSON."""

import hashlib
import json
import os
import stat
import sys
from pathlib import Path


def describe(path: Path) -> str:
    status = path.lstat()
    content = ""
    if stat.S_ISLNK(status.st_mode):
        content = os.readlink(path)
    elif stat.S_ISREG(status.st_mode):
        content = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return f"{stat.filemode(status.st_mode)} {status.st_uid}:{status.st_gid} {content}".rstrip()


if __name__ == "__main__":
    roots = [Path(argument) for argument in sys.argv[1:] if os.path.lexists(argument)]
    json.dump({str(path): describe(path) for root in roots for path in (root, *root.rglob("*"))}, sys.stdout)
