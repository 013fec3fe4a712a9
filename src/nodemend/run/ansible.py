"""Run `ansible-playbook` as the user would, and yield what the `events` callback prints.

No password is written to a file or put in the environment: Ansible reads each from a pipe.
"""

import contextlib
import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import click

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import redacted
from nodemend import ranges
from nodemend.errors import BadInput, warn
from nodemend.run import project
from nodemend.run.environment import PROMPTS, environment
from nodemend.target import Target

Event = dict[str, Any]
_PR_SET_PDEATHSIG = 1
#: Ansible's words for a limit whose every part exists, but which selects no host, such as an empty group.
_EMPTY_LIMIT = "leaves us with no hosts to target"


def _die_with_parent() -> None:
    """If nodemend is killed, the rollout must not go on with nobody watching."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _serve_through_fifo(pipe: Path, secret: str) -> None:
    os.mkfifo(pipe, 0o600)
    threading.Thread(target=pipe.write_text, args=(secret,), daemon=True).start()


def _literal(value: object) -> object:
    """A flag's value in the form that Ansible does not take for a template."""
    if isinstance(value, Mapping):
        return {key: _literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_literal(each) for each in value]
    return {"__ansible_unsafe": value} if isinstance(value, str) and "{" in value else value


def _error_message(stderr: str) -> str:
    """Ansible's reason for giving up, on one line."""
    messages = [" ".join(block.split()) for block in re.split(r"(?m)^(?=\[[A-Z ]+\]:|ERROR!)", stderr) if block.strip()]
    errors = [message for message in messages if message.startswith(("[ERROR]", "ERROR!"))] or messages[-1:]
    causes = [message for message in messages if re.search(r"Failed to parse .*(ini|yaml)", message)]
    text = "; ".join(re.sub(r"^(\[[A-Z ]+\]:|ERROR!) *", "", message) for message in (*errors[-1:], *causes[-2:]))
    # What follows the origin quotes the file, and so perhaps a password.
    text = re.sub(r"(Origin: \S+).*?(?=; Failed to parse|$)", r"\1", text)
    if text.startswith("YAML parsing failed") and "Origin: " not in text:
        text += " Ansible names no file; look in group_vars and host_vars"
    return redacted(text.replace(", ignoring:", ":")[:600]) or "ansible-playbook stopped without a word"


def _configured_to_ask(key: str) -> bool:
    return project.setting(key, PROMPTS[key]).lower() in ("true", "t", "yes", "y", "on", "1")


class Ansible:
    """Ansible for one target. Passwords are asked for once, however many runs follow."""

    def __init__(self, target: Target) -> None:
        self.target, self.arguments = target, target.ansible_arguments()
        self._limit = target.limit and ranges.limit(target.limit)
        self._project = project.folder()
        asks_ssh = target.ask_pass or (_configured_to_ask("ask_pass") and not target.is_local)
        asks_become = target.ask_become_pass or (_configured_to_ask("become_ask_pass") and target.become)
        asks_vault = target.ask_vault_pass or _configured_to_ask("ask_vault_pass")
        prompts = {
            "--connection-password-file": (asks_ssh, "SSH password"),
            "--become-password-file": (asks_become, "BECOME password"),
            "--vault-password-file": (asks_vault, "Vault password"),
        }
        self._secrets: dict[str, str] = {
            flag: click.prompt(prompt, hide_input=True, err=True) for flag, (asks, prompt) in prompts.items() if asks
        }
        #: Why the last run ended early, if it did.
        self.cut_short: str | None = None

    @contextlib.contextmanager
    def _start(
        self,
        program: Sequence[str],
        arguments: Sequence[str],
        variables: Mapping[str, object],
        hosts: Sequence[str] | None,
    ) -> Iterator[tuple["subprocess.Popen[str]", IO[str]]]:
        with tempfile.TemporaryDirectory(prefix="nodemend-") as name, tempfile.TemporaryFile("w+") as stderr:
            private = Path(name)
            flags = {name: _literal(value) for name, value in variables.items()}
            (private / "flags.json").write_text(json.dumps({**self.target.connection_variables(), **flags}))
            (private / "hosts").write_text("".join(f"{host}\n" for host in hosts or ()))
            limit = self._limit if hosts is None else f"@{private / 'hosts'}"
            argv = [*self.arguments, f"-e@{private / 'flags.json'}", *([f"--limit={limit}"] if limit else [])]
            for flag, secret in self._secrets.items():
                _serve_through_fifo(private / flag[2:], secret)
                argv += [flag, str(private / flag[2:])]
            with subprocess.Popen(
                [sys.executable, "-P", "-m", *program, *argv, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=environment(self._project),
                encoding="utf-8",
                errors="replace",
                preexec_fn=_die_with_parent if sys.platform == "linux" else None,
            ) as process:
                try:
                    yield process, stderr
                except BaseException:
                    process.terminate()
                    raise

    def _accept_only_an_empty_limit(self, complaint: str) -> None:
        """A scheduled run on a group such as `state_drained` has nothing to do on most days, which is no error."""
        if _EMPTY_LIMIT not in complaint or not self.target.limit:
            raise BadInput(complaint)
        warn(f"-l {redacted(self.target.limit)} selects no host at present, so there is nothing to do")

    def _require_project(self, event: Event) -> None:
        """Fail if Ansible ran the play outside the project: a repair would then miss the project's protected paths."""
        if event["event"] == "play" and self._project and Path(event["folder"]) != self._project:
            raise BadInput(f"this release of Ansible cannot be made to read the variables in {self._project}")

    def hosts(self) -> list[str]:
        """The target's inventory names."""
        arguments = ["all", "--list-hosts", *([f"--playbook-dir={self._project}"] if self._project else [])]
        with self._start(["ansible.cli.adhoc"], arguments, {}, None) as (process, stderr):
            listed = process.communicate()[0]
            if process.returncode:
                stderr.seek(0)
                self._accept_only_an_empty_limit(_error_message(stderr.read()))
        return [line.strip() for line in listed.splitlines() if line.startswith("    ")]

    def play(
        self, playbook: str, variables: Mapping[str, object], hosts: Sequence[str] | None = None, dry_run: bool = False
    ) -> Generator[Event, None, None]:
        """`hosts` replaces the target's limit."""
        # A site's role inherits the plays' tag `always`, which outranks its own `never`.
        arguments = [f"nodemend.gpu.{playbook}", "--skip-tags=never", *(["--check"] if dry_run else [])]
        self.cut_short, answered = None, False
        program = ["nodemend.run.ansible_playbook", str(self._project)] if self._project else ["ansible.cli.playbook"]
        with self._start(program, arguments, {**variables, "__nodemend_reported": True}, hosts) as (process, stderr):
            assert process.stdout
            for line in process.stdout:
                # The user's other callbacks may print too.
                if line.startswith('{"event"') and line.endswith("}\n"):
                    event = json.loads(line)
                    self._require_project(event)
                    answered = answered or "host" in event
                    yield event
            code = process.wait()
            stderr.seek(0)
            if not answered:
                complaint = _error_message(stderr.read()) if code else "the inventory has no hosts"
                self._accept_only_an_empty_limit(complaint)
            # 2 and 4 only say that hosts failed or were unreachable, which the events have told.
            elif code not in (0, 2, 4):
                self.cut_short = f"killed by signal {-code}" if code < 0 else _error_message(stderr.read())
