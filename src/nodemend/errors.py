"""The one error that a user can mend by changing the command."""

import click


class BadInput(click.ClickException):
    """Bad usage or input. It is shown as one line, and nothing was done."""

    exit_code = 2
