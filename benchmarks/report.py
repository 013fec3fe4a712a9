"""`nodemend report` on 1,000 and 10,000 nodes: the survey of a constructed 8-GPU host, as clush would label it."""

import json
import tempfile
from functools import partial
from pathlib import Path

from _measure import BIN, in_turns, judge, measure

from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from nodemend.report import FORMATS
from support import machines
from support.fake_node import FakeNode

FEW, MANY = 1_000, 10_000
BROKEN_ONE_IN = 50


def write_fleets(directory: Path) -> None:
    node = FakeNode(directory / "node")
    machines.hgx_host(node)
    healthy = json.dumps(survey(node, Policy()).to_json())
    node.put("/etc/security/limits.d/zzz-OWN.conf", "* - memlock 64\n")
    node.forget()
    broken = json.dumps(survey(node, Policy()).to_json())
    for size in (FEW, MANY):
        with (directory / str(size)).open("w") as file:
            for number in range(size):
                body = healthy if number % BROKEN_ONE_IN else broken.replace("OWN", str(number))
                print(f'gpu{number}: {{"schema": 1, "nodes": [{{"name": "gpu{number}", {body[1:]}]}}', file=file)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_fleets(Path(name))
        report = partial(measure, BIN / "nodemend", "report", codes=(1,))
        runs = {
            f"{form} {n}": partial(report, f"{name}/{n}", "--format", form) for form in FORMATS for n in (FEW, MANY)
        }
        costs = in_turns(3, runs)
    many = [costs[f"{form} {MANY}"] for form in FORMATS]
    judge("seconds for 10,000 nodes, slowest format", max(cost.seconds for cost in many), at_most=10)
    judge("MB for 10,000 nodes, largest format", max(cost.peak_mb for cost in many), at_most=500)
    growth = max(costs[f"{form} {MANY}"].seconds / costs[f"{form} {FEW}"].seconds for form in FORMATS)
    judge("time for 10,000 / time for 1,000, worst format", growth, at_most=10)


if __name__ == "__main__":
    main()
