"""The command counts checked hosts on standard error once a run takes a while, so a busy machine prints more there."""

import re


def without_progress(stderr):
    return re.sub(r"(?m)^Checked \d+ of \d+ hosts\n", "", stderr)
