"""A log with people's words around it."""

import pytest

PAGES = {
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
        "I ran it twice.\n\nNCCL version 2.21.5+cuda12.4\n\nNVIDIA-SMI has failed because it couldn't communicate with "
        "the NVIDIA driver. Make sure that the latest NVIDIA driver is installed and running.\n",
    ],
)
def test_a_message_that_stands_in_the_prose_or_looks_like_it_is_kept(diagnosed, page):
    assert diagnosed(page).causes[0].area == "driver"
