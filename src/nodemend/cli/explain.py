"""`nodemend explain`."""

import textwrap
from collections.abc import Iterator

import click

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import VARIABLES, PolicyError
from nodemend.cli import _options
from nodemend.errors import BadInput


def _paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _area(name: str) -> Iterator[str]:
    yield from (click.style(name, bold=True), _paragraph(catalogue.AREAS[name].about), "", "Checks:")
    checks = [check for check in catalogue.checks().values() if check.area == name]
    width = max(len(check.id) for check in checks)
    yield from (f"  {check.id:{width}}  {check.title}" for check in checks)
    prefixes = (f"{name}_", f"nodemend_{name}_")
    variables = [variable for variable in VARIABLES.values() if variable.name.startswith(prefixes)]
    yield from ("", "Variables:") if variables else ()
    for variable in variables:
        yield from (f"  {variable.name} (default: {variable.shown_default})", _paragraph(variable.meaning, " " * 6))


def _check(name: str) -> Iterator[str]:
    check = catalogue.checks()[name]
    yield from (f"{click.style(check.id, bold=True)}: {check.title}", "", _paragraph(check.explanation))


@click.command("explain")
@click.argument("name", metavar="AREA|ID", required=False, shell_complete=_options.complete_names)
def command(name: str | None) -> None:
    """Say what an area or a finding means.

    Without a name, list the areas.
    """
    if name is None:
        return _options.show(
            "\n".join(f"{area.name:18} {textwrap.shorten(area.about, 80)}" for area in catalogue.AREAS.values())
        )
    try:
        catalogue.require_known(name, "explain")
    except PolicyError as error:
        raise BadInput(str(error)) from None
    return _options.show("\n".join(_area(name) if name in catalogue.AREAS else _check(name)))
