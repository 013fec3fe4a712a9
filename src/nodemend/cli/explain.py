"""`nodemend explain`."""

import textwrap
from collections.abc import Iterator

import click

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import site_checks
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import redacted
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import VARIABLES, Policy, PolicyError
from nodemend.cli import _options
from nodemend.errors import BadInput
from nodemend.variables import read_policy


def _paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _area(name: str, policy: Policy) -> Iterator[str]:
    yield from (click.style(name, bold=True), _paragraph(catalogue.AREAS[name].about))
    titles = {check.id: check.title for check in catalogue.checks().values() if check.area == name}
    if name == site_checks.AREA:
        titles = {finding: redacted(check.advice or "") for finding, check in policy.site_checks.items()}
    yield from ("", "Checks:") if titles else ()
    width = max(map(len, titles), default=0)
    yield from (f"  {finding:{width}}  {title}".rstrip() for finding, title in titles.items())
    prefixes = (f"{name}_", f"nodemend_{name}_")
    variables = [variable for variable in VARIABLES.values() if variable.name.startswith(prefixes)]
    yield from ("", "Variables:") if variables else ()
    for variable in variables:
        yield from (f"  {variable.name} (default: {variable.shown_default})", _paragraph(variable.meaning, " " * 6))


def _check(name: str) -> Iterator[str]:
    check = catalogue.checks()[name]
    yield from (f"{click.style(check.id, bold=True)}: {check.title}", "", _paragraph(check.explanation))


def _site_check(name: str, policy: Policy) -> Iterator[str]:
    """Without its command, which may hold a password."""
    yield from (f"{click.style(name, bold=True)}: One of the site's own checks", "")
    yield from (_paragraph(catalogue.AREAS[site_checks.AREA].about), "")
    check = policy.site_checks.get(name)
    if check is None:
        yield "Look for it under nodemend_site_checks in the inventory, or add -e @FILE to see its settings."
        return
    hidden = ("id", "command", *(() if check.role else ("disruption",)))
    settings = {key: value for key, value in check._asdict().items() if key not in hidden and value is not None}
    for key, value in settings.items():
        yield redacted(f"  {key}: {str(value).lower() if isinstance(value, bool) else value}")


@click.command("explain")
@click.argument("name", metavar="AREA|ID", required=False, shell_complete=_options.complete_names)
@click.option("-e", "--extra-vars", multiple=True, metavar="VAR=VALUE|@FILE", help="Variables with the site's checks.")
def command(name: str | None, extra_vars: tuple[str, ...]) -> None:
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
    policy = read_policy(extra_vars, {}, through_ansible=False)
    if site_checks.is_finding(name):
        if policy.site_checks and name not in policy.site_checks:
            raise BadInput(
                f"explain: {name!r} is not in nodemend_site_checks{catalogue.hint(name, policy.site_checks)}"
            )
        return _options.show("\n".join(_site_check(name, policy)))
    return _options.show("\n".join(_area(name, policy) if name in catalogue.AREAS else _check(name)))
