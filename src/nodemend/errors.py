"""What a user can mend by changing the command: the one error, and warnings."""

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import error_line


class BadInput(click.ClickException):
    """Bad usage or input. It is shown as one line, and nothing was done."""

    exit_code = 2


def warn(text: str) -> None:
    click.echo(f"nodemend: {error_line(text)}", err=True)
