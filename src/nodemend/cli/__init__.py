"""The `nodemend` command. Each subcommand is the `command` of the module with its name."""

import importlib
import os
import pkgutil
import signal
import sys

import click

from nodemend.errors import warn

#: The sections of `--help`, in its order.
GROUPS = {
    "Find what is wrong with nodes": ("check", "fabric", "baseline"),
    "Find why a job failed": ("diagnose", "probe"),
    "Change nodes": ("repair", "undo"),
    "Keep and understand results": ("capture", "report", "explain"),
}


class Commands(click.Group):
    """Imports a subcommand only when it runs, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for purpose, names in GROUPS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            # The formatter wraps a long summary, where Click would cut it short.
            rows = [(name.ljust(width), command.get_short_help_str(sys.maxsize)) for name, command in commands.items()]
            with formatter.section(purpose):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> object:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except OSError as error:
            # Click would exit 1, which here means a fault. Python flushes once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                sys.exit(128 + signal.SIGPIPE)
            warn(str(error))
            sys.exit(3)


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Start with `nodemend check -i INVENTORY`. Each command has its own --help.",
)
@click.version_option(package_name="nodemend", message="nodemend %(version)s")
def nodemend() -> None:
    """Find and repair the node configuration that breaks multi-GPU jobs.

    \b
    Exit codes:
      0  nothing is wrong (warnings allowed)
      1  a fault remains, or diagnose found a cause
      2  bad usage or input; nothing was done
      3  no fault seen, but something was unknown or unreachable
    """


def main() -> None:
    """Run the command, with every usage error as one line."""
    try:
        sys.exit(nodemend.main(prog_name="nodemend", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        warn(error.format_message())
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
