"""Make something hang, and let time run faster only for whoever waits for that.

A short time-out would apply to the healthy work too, which on a busy machine then misses it.
"""

import os
import threading
from pathlib import Path

from ansible_collections.nodemend.gpu.plugins.module_utils import waiting
from ansible_collections.nodemend.gpu.plugins.module_utils.node import live
from lab import wait_until

FASTER = 100
#: Seconds after which a test takes a wait for endless. No healthy work comes near it.
ENDLESS = 300
_POLL = 0.01
_thread = threading.local()


class _Call(waiting.Call):
    def __init__(self, function):
        def run():
            _thread.call = self
            return function()

        self.hung = False
        super().__init__(run)

    def wait(self, seconds):
        for moment in waiting.slices(seconds, _POLL):
            if self.hung:
                return super().wait(seconds / FASTER)
            if super().wait(moment):
                break
        return self.done


def _open(path, *args, **options):
    if Path(path).is_fifo():
        _thread.call.hung = True
    return open(path, *args, **options)


class Hangs:
    def __init__(self, monkeypatch):
        self._monkeypatch, self._over = monkeypatch, threading.Event()
        monkeypatch.setattr(waiting, "Call", _Call)
        monkeypatch.setattr(live, "open", _open, raising=False)

    def file(self, node, path):
        """A FIFO stands in for a wedged driver or a hung mount."""
        node.put(path)
        node.file(path).unlink()
        os.mkfifo(node.file(path))

    def here(self):
        """Block the product's thread that calls this, until the test is over."""
        _thread.call.hung = True
        self._over.wait()

    def commands(self, once=lambda: True):
        """Take every command for hung, `once` it has done what the test needs of it."""
        output = waiting.output

        def hurried(process, seconds):
            wait_until(lambda: once() or process.poll() is not None, "the command to start", ENDLESS, _POLL)
            return output(process, seconds / FASTER)

        self._monkeypatch.setattr(waiting, "output", hurried)

    def end(self):
        self._over.set()
