"""Take directories of CUDA stubs off the loader's path."""

from __future__ import annotations

from ...changes.writer import Writer
from ...system import cuda_stub


def unlist(writer: Writer) -> None:
    for line in cuda_stub.configuring(writer.node):
        lines = (writer.node.read(line.path) or "").split("\n")
        lines[line.number - 1] = f"# nodemend: stubs are for linking only # {lines[line.number - 1]}"
        # -X leaves the links in library directories as they are.
        writer.write(
            line.path, "\n".join(lines), f"take {line.text} off the loader's path", refresh=[["ldconfig", "-X"]]
        )
