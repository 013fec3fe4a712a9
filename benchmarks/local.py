"""A check of this machine against Ansible's smallest run."""

import sys

from _measure import BIN, in_turns, judge, measure

PING = (BIN / "ansible", "localhost", "-m", "ping", "-e", f"ansible_python_interpreter={sys.executable}")


def main() -> None:
    costs = in_turns(
        9, {"check": lambda: measure(BIN / "nodemend", "check", codes=(0, 1, 3)), "ping": lambda: measure(*PING)}
    )
    judge("local check / ansible ping", costs["check"].seconds / costs["ping"].seconds, at_most=0.5)


if __name__ == "__main__":
    main()
