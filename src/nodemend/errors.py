"""What a user can mend by changing the command: the one error, and warnings."""

import click


class BadInput(click.ClickException):
    """Bad usage or input. It is shown as one line, and nothing was done."""

    exit_code = 2


def warn(text: str) -> None:
    click.echo(f"nodemend: {text}", err=True)
