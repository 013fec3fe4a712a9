"""The error that the JSON and TOML readers share."""

from __future__ import annotations


class ParseError(ValueError):
    """Where a file stops making sense. It never quotes the file, which may hold secrets."""

    def __init__(self, text: str, position: int, problem: str) -> None:
        self.line, self.problem = line_at(text, position), problem
        super().__init__(f"line {self.line}: {problem}")

    def at(self, path: str) -> str:
        return f"{path}:{self.line} {self.problem}"


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
