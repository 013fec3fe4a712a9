"""Ask a C library through ctypes. That happens in a child process, where a crash or a hang costs one answer."""

from __future__ import annotations

import ast
from typing import Any

from ..node import CannotLook, Node

#: The ordinary user that root asks as.
NOBODY = 65534


def command(node: Node, source: str, *args: str) -> tuple[str, ...]:
    return (node.python, "-I", "-S", "-c", source, *args)


def ask(node: Node, subject: str, source: str, *args: str) -> tuple[Any, list[str]]:
    """Run Python `source`, whose last line is a literal. Returns that, and the lines of standard error.

    It is not JSON, because importing that would double what the child costs.
    """
    try:
        result = node.run(*command(node, source, *args))
    except CannotLook as error:
        raise type(error)(f"cannot ask {subject}: {error}") from None
    if result.rc < 0:
        raise CannotLook(f"{subject} crashed with signal {-result.rc}")
    try:
        return ast.literal_eval(result.out.strip().rpartition("\n")[2]), result.err.splitlines()
    except (ValueError, SyntaxError):
        raise CannotLook(f"cannot ask {subject}: {result.complaint}") from None
