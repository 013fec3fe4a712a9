"""The lab of the Molecule scenario that is running, found through Molecule's environment variables."""

import os
from pathlib import Path

import yaml

from lab import host
from lab.containers import ContainerLab
from lab.spec import NodeSpec


class Scenario(ContainerLab):
    def __init__(self) -> None:
        if "MOLECULE_SCENARIO_DIRECTORY" not in os.environ:
            raise host.LabError("no scenario is running: use `molecule test -s NAME` or `molecule verify -s NAME`")
        self.source = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"])
        super().__init__(*platforms(self.source), name=f"molecule-{host.digest(str(self.source))[:8]}")
        self.baseline = self.directory / "baseline.json"
        # Molecule's inventory directory, which also holds the scenario's variables.
        self.inventory = Path(os.environ["MOLECULE_INVENTORY_FILE"]).parent
        self.hosts_file = self.inventory / "lab.yml"


def platforms(scenario: Path) -> list[NodeSpec]:
    config = yaml.safe_load((scenario / "molecule.yml").read_text())
    return [NodeSpec.from_platform(platform) for platform in config["platforms"]]
