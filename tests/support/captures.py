"""Take captures of test nodes, and compare what they give with what the nodes give."""

import re

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.capture import document
from ansible_collections.nodemend.gpu.plugins.module_utils.capture.take import take
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey

KEY = b"the key of one run"


def text_of(node, key=None, **variables):
    node.forget()
    return document.dump(take(node, catalogue.policy_from(variables), key))


def of(node, key=None, **variables):
    """Through the file's format, as a user's would go."""
    return document.load(text_of(node, key, **variables).encode())


def findings(captured, **variables):
    return {each.id: each for each in survey(CapturedNode(captured), catalogue.policy_from(variables)).findings}


def _alike(live, replayed):
    """Equal, but for what the capture withholds."""
    if isinstance(live, dict) and isinstance(replayed, dict):
        return live.keys() == replayed.keys() and all(_alike(live[key], replayed[key]) for key in live)
    if isinstance(live, list) and isinstance(replayed, list):
        return len(live) == len(replayed) and all(map(_alike, live, replayed))
    if isinstance(live, str) and isinstance(replayed, str):
        return bool(re.fullmatch(".*".join(map(re.escape, replayed.split("withheld"))), live, re.DOTALL))
    return live == replayed


def differences(live, replayed):
    """Of two nodes in a JSON report."""
    assert [each["id"] for each in live["findings"]] == [each["id"] for each in replayed["findings"]]
    pairs = [*zip(live["findings"], replayed["findings"], strict=True), (live["facts"], replayed["facts"])]
    return [f"live:    {ours}\ncapture: {theirs}" for ours, theirs in pairs if not _alike(ours, theirs)]


def verdicts(node):
    """What anonymising must leave as it is."""
    return {
        each["id"]: (each["status"], each["remedy"] and [each["remedy"][key] for key in ("role", "disruption")])
        for each in node["findings"]
    }


def assert_replays(node, policy):
    variables = policy.to_json()
    plain, anonymised = (survey(CapturedNode(of(node, key, **variables)), policy).to_json() for key in (None, KEY))
    node.forget()
    live = survey(node, policy).to_json()
    assert not differences(live, plain), "\n".join(differences(live, plain))
    # A variable that names a path or a host would have to be anonymised too.
    if not policy.nccl_environments:
        assert verdicts(anonymised) == verdicts(live), "\n".join(differences(live, anonymised))
