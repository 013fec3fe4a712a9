"""What the command says about its checks where there is no terminal for a bar."""

from types import SimpleNamespace

from nodemend.run import progress
from support.progress import without_progress


def test_checked_hosts_are_counted_at_most_once_in_ten_seconds(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    with progress.Progress("check") as shown:
        for clock.now in (1, 9, 11, 20, 22):
            shown.take({"event": "result", "host": "gpu01", "node": {}, "step": None}, hosts=5, planned=0)
        shown.say("nodemend: a message")
    stderr = capsys.readouterr().err
    assert stderr == "Checked 3 of 5 hosts\nChecked 5 of 5 hosts\nnodemend: a message\n"
    assert without_progress(stderr) == "nodemend: a message\n"
