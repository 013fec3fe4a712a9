"""A log with people's words around it."""

import textwrap

import pytest

QUESTION = (
    "Hi all, our training job fails since last week and I can't work out why. I first thought of the network, or maybe "
    "that the GPU has fallen off the bus, but dmesg shows nothing of the kind."
)
REPLY = (
    "That usually means that the container has too little shared memory. Last time it was no such thing, and a "
    "colleague saw CUDA out of memory on the same cluster."
)
PAGES = {
    "wrapped": f"{textwrap.fill(QUESTION, 72)}\n\n{{log}}\n{textwrap.fill(REPLY, 72)}\n",
    "wrapped and touching": f"{textwrap.fill(QUESTION, 72)}\n{{log}}{textwrap.fill(REPLY, 72)}\n",
    "chat": f"alice  10:12 AM\n{QUESTION}\n{{log}}bob  10:14 AM\n{REPLY}\n",
    "compact chat": f"[10:12 AM] alice: {QUESTION}\n{{log}}[10:14 AM] bob: {REPLY}\n",
    "list": "I get this:\n\n{log}\nThings tried:\n- checked dmesg for GPU has fallen off the bus, nothing there\n",
    "inline code": "```\n{log}```\n\nIf the log says `NCCL WARN Call to ibv_reg_mr failed` then raise the limit.\n",
    "forum": (
        "Job dies since the upgrade\n\nIt worked last week. Now I only get this:\n\n{log}\nReply 1\n\n"
        "Such errors can come from libibverbs.so when it cannot be found. Do you have InfiniBand?\n\n"
        "Reply 2\n\nNo, and the memlock setting is not to blame for the failure either.\n"
    ),
    "issue form": (
        "### Describe the bug\n\nTraining fails on our cluster. We once had `CUDA driver version is insufficient for "
        "CUDA runtime version`, but that is fixed.\n\n```shell\n{log}```\n\n"
        "- [x] I have searched for No space left on device in /dev/shm\n\n### Versions\n\n"
        "```\nPyTorch version: 2.4.0\nOS: Ubuntu 22.04\n```\n"
    ),
    "mail": (
        "Subject: nvidia-peermem failed to load?\n\nHi,\nmy colleague saw NCCL WARN Call to ibv_create_cq failed on "
        "another cluster.\n{log}Have you tried NCCL_IB_DISABLE=1 or docker run with --shm-size?\n\nThanks\n"
    ),
    "impersonal": (
        "The output follows. It could not be reproduced with Fabric Manager stopped.\n\n{log}\n"
        "A missing libibverbs was ruled out, and so was an error in the NVIDIA driver.\n"
    ),
}
LOGS = [
    *("iommu-hang", "memlock-slurm", "harmless-libibverbs", "stub-in-container", "sockets-over-infiniband", "kernel"),
    *("h200/oom", "h200/healthy-torchrun", "h200/stub-torchrun", "culprits/dead-port", "culprits/node-failure"),
]


def answer(diagnosis):
    causes = [
        (cause.area, cause.confidence, cause.hosts, cause.next, [each.text for each in cause.evidence])
        for cause in diagnosis.causes
    ]
    unexplained = diagnosis.unexplained and diagnosis.unexplained.text
    return (
        causes,
        [note.signature for note in diagnosis.application],
        diagnosis.suspects,
        unexplained,
        diagnosis.healthy,
    )


@pytest.mark.parametrize("page", PAGES)
def test_a_page_gives_the_answer_of_its_log(logs, diagnosed, page):
    for name in LOGS:
        log = (logs / f"{name}.log").read_text()
        assert answer(diagnosed(PAGES[page].format(log=log))) == answer(diagnosed(log)), name


def test_a_log_that_a_mail_quotes_gives_its_own_answer(logs, diagnosed):
    for name in LOGS:
        log = (logs / f"{name}.log").read_text()
        quoted = textwrap.indent(f"{textwrap.fill(QUESTION, 72)}\n\n{log}\nThanks\n", "> ", lambda _: True)
        assert answer(diagnosed(f"Subject: Re: job\n\n{REPLY}\n\n{quoted}")) == answer(diagnosed(log)), name


def test_lines_are_numbered_as_in_the_page(logs, diagnosed):
    page = PAGES["forum"].format(log=(logs / "iommu-hang.log").read_text())
    evidence = diagnosed(page.replace("\n", "\r\n").rstrip()).causes[0].evidence[0]
    assert page.splitlines()[evidence.line - 1] == evidence.text


@pytest.mark.parametrize(
    "page",
    [
        "Since the reboot I get `Failed to initialize NVML: Driver/library version mismatch`. Any idea?\n",
        "My job prints\n\nNCCL version 2.21.5+cuda12.4\n\nand then I get: RuntimeError: No NVIDIA driver is loaded, "
        "Found no NVIDIA driver on your system\n",
        "NCCL version 2.21.5+cuda12.4\nHi, I started the job on two of the nodes and what I get is this\n"
        "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n",
        "I get this.\n\nNCCL version 2.21.5+cuda12.4\nFailed to initialize NVML: Driver/library version mismatch\n"
        "That has been so since the upgrade of last week.\n",
        "I ran it twice.\n\nNCCL version 2.21.5+cuda12.4\n\nNVIDIA-SMI has failed because it couldn't communicate with "
        "the NVIDIA driver. Make sure that the latest NVIDIA driver is installed and running.\n",
    ],
)
def test_a_message_that_stands_in_the_prose_or_looks_like_it_is_kept(diagnosed, page):
    assert diagnosed(page).causes[0].area == "driver"
