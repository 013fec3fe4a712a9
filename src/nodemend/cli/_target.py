"""The options that name a target. They are apart from `_options`, whose imports would slow `diagnose` down."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def connection(function: F) -> F:
    existing = click.Path(exists=True, dir_okay=False)
    return together(
        click.option("-i", "--inventory", multiple=True, help="An inventory, or 'gpu[01-16],'. Default: this machine."),
        click.option("-l", "--limit", metavar="PATTERN", help="Only these hosts: a pattern, or 'gpu[01-04]'."),
        click.option("-e", "--extra-vars", multiple=True, metavar="VAR=VALUE|@FILE", help="Set policy variables."),
        click.option("-u", "--user", help="Log in as this user."),
        click.option("-f", "--forks", type=click.IntRange(1, 10_000), help="Hosts to talk to at once."),
        click.option("--private-key", type=existing, help="The SSH key."),
        click.option("--become/--no-become", "-b", default=True, help="Whether to become root on the hosts."),
        click.option("-k", "--ask-pass", is_flag=True, help="Ask for the SSH password."),
        click.option("-K", "--ask-become-pass", is_flag=True, help="Ask for the sudo password."),
        click.option("-J", "--ask-vault-pass", "--ask-vault-password", is_flag=True, help="Ask for the vault's."),
        click.option("--vault-password-file", multiple=True, type=existing, help="Read the vault password from here."),
        click.option("--vault-id", multiple=True, help="A vault identity, as in Ansible."),
    )(function)  # fmt: skip
