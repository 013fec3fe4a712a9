"""`python -m lab`, with tests/ on PYTHONPATH: look after the lab and its cache."""

import os
import shutil
from pathlib import Path

import click

from lab import containers, host, images
from lab.fleet import LABS, Lab
from lab.scenario import Scenario, platforms


@click.group()
def main() -> None:
    """Look after the test lab."""


@main.command(hidden=True)
def scenario_start() -> None:
    Scenario().start()


@main.command(hidden=True)
def scenario_stop() -> None:
    Scenario().stop()


@main.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def build(files: tuple[Path, ...]) -> None:
    """Build the images that these molecule.yml files need, ahead of their first use."""
    for file in files:
        for spec in platforms(file.parent):
            containers.image_of(spec)


@main.command()
@click.argument("name")
@click.option("--user", default="root", show_default=True)
def login(name: str, user: str) -> None:
    """Open a shell on a running node."""
    nodes = [node for directory in LABS.glob("*") for node in Lab(directory) if node.name == name]
    if len(nodes) != 1:
        raise click.ClickException(f"{len(nodes)} running nodes are named {name}")
    os.execvp("ssh", nodes[0].ssh(user))


@main.command()
@click.option("--cache", is_flag=True, help="Also remove the cached images, downloads, VM and keys.")
def clean(cache: bool) -> None:
    """Remove every lab of this user, in use or not."""
    for directory in LABS.glob("*"):
        containers.remove(directory)
    if cache:
        if tags := images.tags():
            host.podman("rmi", "--force", *tags)
        for name in ("downloads", "keys", "kubernetes", "locks", "promtool", "python3.8", "python3.9", "vm"):
            shutil.rmtree(host.CACHE / name, ignore_errors=True)


if __name__ == "__main__":
    try:
        main()
    except host.LabError as error:
        raise SystemExit(f"lab: {error}") from None
