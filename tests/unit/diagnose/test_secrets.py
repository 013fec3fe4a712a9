"""No secret in a log reaches any format. The secrets here are made up, and put together so that no scanner trips."""

import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import redacted
from nodemend.diagnose import diagnose, render
from nodemend.report import FORMATS, Report
from nodemend.report.saved import Reader
from support.results import finding, result

SECRET = "Zq7Xw9Kp2Lm4Nv8Rt6Yb3Hc5"
FAILURE = "gpu03:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory"
LEAKS = [
    *("password=%s", "HF_TOKEN=%s", "password: %s", "password=a,%s", "password={%s", "password='two %s"),
    *("AWS_SECRET_ACCESS_KEY = %s", "WANDB_API_KEY=%s", "OPENAI_KEY=%s", "MYSQL_PWD=%s", "DB_PASS=%s", "Uid=a;Pwd=%s"),
    *("{'api_key': '%s'}", '{\\"token\\": \\"a %s\\"}', "os.environ['HF_TOKEN'] = '%s'", "<password>%s</password>"),
    *("https://bob:%s@host/x", "s3://bob:a/%s@bucket", "https://%s@host", "proxy=bob:%s@proxy:3128", "/x?a=1&sig=%s"),
    *("Authorization: Bearer %s", "Authorization: Basic %s", "authorization=Bearer %s", "sent Bearer %s"),
    *("X-Api-Key: %s", "Cookie: a=b; id=%s", "{'Authorization': 'Bearer %s'}", "SITE_TOKEN set by environment to %s"),
    "--wandb_key %s",
    *("--hf-token %s", "--password=%s", "['--api_key', '%s']", "curl -u bob:%s", "docker login -u a -p %s"),
    *(f"{prefix}%s" for prefix in ("hf_", "ghp_", "github_pat_", "glpat-", "sk-proj-", "xoxb-", "nvapi-")),
    *("eyJhbGciOiJIUzI1NiJ9.eyJzdWIi.%s", "-----BEGIN RSA " + "PRIVATE KEY----- %s", "wandb login %s"),
]
HARMLESS = [
    "NCCL_IB_PKEY=0x7fff NCCL_IB_HCA=^mlx5_0:1,mlx5_1 NCCL_SOCKET_IFNAME=eth0 NCCL_COMM_ID=10.0.0.1:1234",
    "NCCL_IB_PKEY set by environment to 1. iommu.passthrough=1 NCCL_IB_AR_BYPASS=1 remote_key=0x1f2e rkey=4660",
    "TOKENIZERS_PARALLELISM=false max_tokens=4096 eos_token_id=2 tokens_per_sec=9.5 --tokenizer gpt2 --max-tokens 99",
    "PWD=/home/bob /etc/passwd: No such file; forward pass: failed; at::Token::run; AuthType=auth/munge",
    "docker://nvcr.io/nvidia/pytorch:24.01@sha256:0123 https://host:8443/a@b docker run -u 1000:1000 root@gpu01:22",
]


def every_format(diagnosis):
    return render.as_table(diagnosis) + render.as_markdown(diagnosis).replace("\\", "") + render.as_json(diagnosis)


def test_secrets_are_masked_in_every_format(diagnosed):
    # A line that names a cause, an application's error and an unexplained one are each shown in their own place.
    lines = [f"{FAILURE} %s", "RuntimeError: CUDA out of memory. %s", "RuntimeError: could not fetch %s"]
    for number, leak in enumerate(LEAKS):
        text = every_format(diagnosed(lines[number % 3] % (leak % SECRET) + "\n"))
        assert "********" in text, leak
        assert SECRET not in text, leak


@pytest.mark.parametrize("text", HARMLESS)
def test_settings_that_are_no_secret_stay_readable(text):
    assert redacted(text) == text


def test_masking_twice_changes_nothing():
    once = [redacted(leak % SECRET) for leak in LEAKS]
    assert list(map(redacted, once)) == once


def test_a_secret_is_masked_where_the_excerpt_cuts_off_its_name(diagnosed):
    diagnosis = diagnosed(f"password={SECRET * 30} {FAILURE} {'and so on ' * 60}\n")
    assert "ibv_reg_mr" in diagnosis.causes[0].evidence[0].text
    assert SECRET not in every_format(diagnosis)


def test_a_signature_cannot_lift_a_secret_into_its_summary(tmp_path):
    signature = {"id": "shm.site", "text": ["refused"], "match": r"=(?P<what>\w+)", "summary": "Refused {what}"}
    (tmp_path / "site.yml").write_text(json.dumps([signature]))
    (tmp_path / "log").write_text(f"refused token={SECRET}\n")
    assert diagnose([str(tmp_path / "log")], [str(tmp_path / "site.yml")]).causes[0].summary == "Refused ********"


def test_report_masks_what_a_node_printed_and_what_was_saved_unmasked():
    saved = {"schema": 1, "nodes": [result("a", "fault", finding(evidence=[f"Bearer {SECRET}"]))]}
    reader = Reader()
    reader.read(f"a: {json.dumps(saved)}\nb: cannot reach https://bob:{SECRET}@proxy\n", "saved")
    for name in FORMATS:
        assert SECRET not in Report(list(reader.nodes.values())).render(name)
    assert "********@proxy" in reader.nodes["b"]["error"]


def test_a_token_where_a_hosts_name_belongs_is_no_host(diagnosed):
    token = "hf_" + "aB3" * 12
    assert token not in str(diagnosed(f"{token}:7:7 [0] ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed\n").document())
