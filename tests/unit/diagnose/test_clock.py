import pytest

from nodemend.diagnose import clock

NOON = clock.seconds("2026-03-03 12:00:00")


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-03T12:00:01.500000Z x",
        "2026-03-03T13:30:01.5+01:30 x",
        "2026-03-03T07:00:01.5-0500 x",
        "3: [2026/03/03 12:00:01,500] x",
        "[rank1]:[E303 12:00:01.5 ProcessGroupNCCL.cpp:607] x",
        "W0303 12:00:01.500000 727 api.py:1012] x",
        "E20260303 12:00:01.5 727 rdma_context.cpp:203] x",
        "Mar  3 12:00:01.5 gpu01 kernel: x",
        "[1772539201.500000] [gpu01:4711 :0] x",
    ],
)
def test_each_notation_gives_the_same_time(line):
    assert clock.seconds(line) - NOON == 1.5


@pytest.mark.parametrize(
    "line", ["no time", "2026-13-03 12:00:00", "[   12.204113] iommu", "x" * 200 + " Mar 3 12:00:00"]
)
def test_what_is_no_time_of_writing_gives_none(line):
    assert clock.seconds(line) is None
