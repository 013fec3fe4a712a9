"""`nodemend --help`."""

import re

import click
from click.testing import CliRunner

from nodemend.cli import GROUPS, nodemend


def test_every_command_is_in_exactly_one_group():
    grouped = [name for names in GROUPS.values() for name in names]
    assert sorted(grouped) == sorted(nodemend.list_commands(click.Context(nodemend)))


def test_the_help_lists_each_group_with_whole_summaries():
    text = CliRunner().invoke(nodemend, ["--help"], terminal_width=60).output
    sections = {heading: body for heading, _, body in (part.partition(":\n") for part in text.split("\n\n"))}
    for purpose, names in GROUPS.items():
        assert tuple(re.findall(r"^  (\w+)", sections[purpose], re.MULTILINE)) == names
        assert "..." not in sections[purpose]
