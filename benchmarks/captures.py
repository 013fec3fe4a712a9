"""`nodemend check --from` on 100 and 1,000 captures of a constructed 8-GPU host, of which one in fifty is broken."""

import tempfile
from functools import partial
from pathlib import Path

from _measure import BIN, in_turns, judge, measure

from ansible_collections.nodemend.gpu.plugins.module_utils.capture import saving
from ansible_collections.nodemend.gpu.plugins.module_utils.capture.take import take
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from support import machines
from support.fake_node import FakeNode

FEW, MANY = 100, 1_000
BROKEN_ONE_IN = 50


def write_fleets(directory: Path) -> None:
    node = FakeNode(directory / "node")
    machines.hgx_host(node)
    healthy = take(node, Policy())
    node.put("/etc/security/limits.d/zzz.conf", "* - memlock 64\n")
    broken = take(node, Policy())
    for size in (FEW, MANY):
        for number in range(size):
            captured = healthy if number % BROKEN_ONE_IN else broken
            path = saving.save({**captured, "label": f"gpu{number}"}, f"{directory}/{size}")
    print(f"  one capture: {Path(path).stat().st_size / 1e3:.0f} kB")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_fleets(Path(name))
        check = partial(measure, BIN / "nodemend", "check", "--from", codes=(1,))
        few, many = in_turns(3, {f"{size} captures": partial(check, f"{name}/{size}") for size in (FEW, MANY)}).values()
    judge("time for 1,000 / time for 100", many.seconds / few.seconds, at_most=10)
    judge("MB for 1,000", many.peak_mb, at_most=300)


if __name__ == "__main__":
    main()
