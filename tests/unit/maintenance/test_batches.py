import pytest

from ansible_collections.nodemend.gpu.plugins.filter.batches import batches


@pytest.mark.parametrize(
    ("queues", "batch", "sizes"),
    [
        (["a"], 2, [1]),
        (["abcd", "efg"], 2, [1, 2, 1, 1, 2]),
        (["abcdefgh"], "50%", [1, 4, 3]),
        (["abc"], "1%", [1, 1, 1]),
    ],
)
def test_each_queue_has_a_canary_and_no_batch_mixes_two_queues(queues, batch, sizes):
    assert batches(queues, batch) == sizes
