import re

import pytest
import yaml

from ansible_collections.nodemend.gpu.plugins.module_utils.catalogue import checked_areas
from nodemend.diagnose import catalogue, diagnose, reasoning
from nodemend.diagnose.scanner import Scanner
from nodemend.diagnose.tally import Tally
from nodemend.errors import BadInput
from nodemend.run import from_log

SIGNATURES = [each for path in sorted(catalogue.BUILT_IN.glob("*.yml")) for each in catalogue.read(path, site=False)]
SITE_SIGNATURE = {
    "id": "network.site_proxy",
    "text": ["fabric proxy refused"],
    "match": r"port (?P<port>\d+)",
    "summary": "The site's proxy refused port {port}",
}


@pytest.fixture(scope="module")
def scanner():
    return Scanner(SIGNATURES)


@pytest.fixture
def site(tmp_path):
    def run(entries, log="fabric proxy refused port 81\n"):
        (tmp_path / "site.yml").write_text(entries if isinstance(entries, str) else yaml.safe_dump(entries))
        (tmp_path / "job.log").write_text(log)
        return diagnose([str(tmp_path / "job.log")], [str(tmp_path / "site.yml")])

    return run


@pytest.mark.parametrize("signature", SIGNATURES, ids=lambda signature: signature.id)
def test_each_example_alone_gets_its_signatures_verdict(signature, scanner):
    assert signature.source
    assert signature.examples
    for example in signature.examples:
        tally = Tally()
        scanner.scan("example", [example.encode() + b"\n"], tally)
        assert signature.id in tally.sightings
        diagnosis = reasoning.conclude(tally, [])
        kinds = {verdict.kind for verdict in [signature.verdict, *signature.cases]}
        if signature.verdict.kind in checked_areas():
            assert diagnosis.causes[0].area in kinds
            assert "?" not in diagnosis.causes[0].summary
        elif not signature.id.startswith("roster."):  # Those read who is named in other signatures' lines.
            assert not any(cause.firm for cause in diagnosis.causes)


def test_areas_are_those_of_the_checks_and_each_has_signatures():
    assert set(catalogue.AREAS) == {*checked_areas(), "site"}
    assert {signature.verdict.kind for signature in SIGNATURES} >= set(checked_areas())


def test_ids_are_unique():
    assert len({signature.id for signature in SIGNATURES}) == len(SIGNATURES)


def test_no_phrase_holds_a_character_that_json_logs_escape():
    assert [text for signature in SIGNATURES for text in signature.text if re.search(r'["<>&\\]', text)] == []


def test_summaries_use_only_groups_of_their_own_pattern():
    for signature in SIGNATURES:
        verdicts = [signature.verdict, *signature.cases]
        texts = " ".join(verdict.summary + verdict.advice + verdict.runner_up for verdict in verdicts)
        texts += " ".join(advice.text for verdict in verdicts for advice in verdict.fitted_advice)
        known = {"nccl", *signature.patterns[0].groupindex}
        if signature.xid:
            known |= {"xid", "xid_meaning"}
        assert set(reasoning.PLACEHOLDER.findall(texts)) <= known, signature.id


def test_a_site_adds_a_cause(site):
    (cause,) = site([SITE_SIGNATURE]).causes
    assert (cause.area, cause.summary) == ("network", "The site's proxy refused port 81")


@pytest.mark.parametrize(("line", "advice"), [("srun: job 8 queued", "Ask for port 81"), ("hello", "Ask the desk")])
def test_advice_is_the_first_that_fits_the_job(site, line, advice):
    choices = [
        {"if": ["docker"], "say": "No"},
        {"if": ["slurm"], "say": "Ask for port {port}"},
        {"say": "Ask the desk"},
    ]
    assert (
        site([SITE_SIGNATURE | {"advice": choices}], f"{line}\nfabric proxy refused port 81\n").causes[0].advice
        == advice
    )


def test_a_runner_up_is_named_without_becoming_a_cause(site):
    (cause,) = site([SITE_SIGNATURE | {"runner_up": "application: if it chose port {port} itself"}]).causes
    assert (cause.runner_up.area, cause.runner_up.why) == ("application", "if it chose port 81 itself")


def test_a_site_overrules_a_built_in_signature(site):
    entry = {"id": "harmless.login_node", "text": ["login01: No IB devices found"], "summary": "Expected there"}
    assert site([entry], "login02: No IB devices found\n").causes
    assert not site([entry], "login01: No IB devices found\n").causes


def test_signatures_named_in_the_environment_are_loaded(tmp_path, monkeypatch, diagnosed):
    (tmp_path / "site.yml").write_text(yaml.safe_dump([SITE_SIGNATURE]))
    monkeypatch.setenv("NODEMEND_SIGNATURES", str(tmp_path))
    assert diagnosed("fabric proxy refused port 81\n").causes[0].area == "network"


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        ("- id: [", "not valid YAML"),
        ("id: x", "expected a list"),
        (["text"], "expected keys and values"),
        ([SITE_SIGNATURE | {"id": "netwrk.proxy"}], "'netwrk' is not a kind"),
        ([SITE_SIGNATURE | {"txet": []}], "unknown key 'txet'"),
        ([SITE_SIGNATURE | {"text": "one phrase"}], "text must be a list"),
        ([SITE_SIGNATURE | {"text": [""]}], "three or more"),
        ([SITE_SIGNATURE | {"match": "("}], "unterminated subpattern"),
        ([SITE_SIGNATURE | {"xid": "deadly"}], "xid must be one of memory, bus"),
        ([SITE_SIGNATURE | {"nccl_bug": "shm"}], "nccl_bug must be one of common, shm_names"),
        ([SITE_SIGNATURE | {"cases": [{"if": ["affected"]}]}], "no signature shows the fact 'affected'"),
        ([SITE_SIGNATURE | {"runner_up": "the weather"}], "runner_up must be"),
        ([SITE_SIGNATURE | {"advice": ["Ask"]}], "expected keys and values"),
        ([SITE_SIGNATURE | {"advice": [{"if": ["slrum"], "say": "Ask"}]}], "no signature shows the fact 'slrum'"),
        ([SITE_SIGNATURE | {"confidence": "sure"}], "confidence must be one of"),
        ([SITE_SIGNATURE | {"cases": [{"if": ["multihost"]}]}], "no signature shows the fact 'multihost'"),
    ],
)
def test_a_mistake_in_a_site_file_is_named(site, entries, complaint):
    with pytest.raises(BadInput, match=complaint):
        site(entries)


def test_no_phrase_of_a_fault_occurs_in_a_healthy_log(logs):
    """Such a phrase is never sampled, so it would slow down every large log."""
    healthy = "".join(path.read_text() for path in logs.glob("h200/healthy-*.log")).lower()
    assert [text for each in SIGNATURES if not each.routine for text in each.text if text.lower() in healthy] == []


def test_a_log_selects_only_the_site_check_with_its_signatures_id(tmp_path, monkeypatch):
    signature = {"id": "site.scratch", "text": ["scratch is gone"], "summary": "No /scratch", "advice": "Mount it."}
    (tmp_path / "site.yml").write_text(yaml.safe_dump([signature]))
    (tmp_path / "job.log").write_text("error: scratch is gone\n")
    monkeypatch.setenv("NODEMEND_SIGNATURES", str(tmp_path))
    found = from_log.suspects([str(tmp_path / "job.log")], ["gpu01"], chosen_by_user=True)
    assert found.areas == {"gpu01": ["site.scratch"]}
