import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network.nccl_filter import parse

PORTS = [("mlx5_1", 1), ("mlx5_1", 2), ("mlx5_10", 1), ("ibp3s0", 1)]
NAMES = st.text("abl5_01", min_size=1, max_size=5)


@pytest.mark.parametrize(
    ("value", "admitted"),
    [
        ("mlx5_1", [0, 1, 2]),
        ("=mlx5_1", [0, 1]),
        ("=mlx5_1:2,ibp3s0", [1, 3]),
        ("^=mlx5_1", [2, 3]),
        ("^mlx5", [3]),
        ("=^mlx5_1", []),
        ("ibp3s0, mlx5_1", [3]),
        ("ibp3s0,^mlx5_1", [3]),
        ('"mlx5"', []),
        ("mlx5_1:1:0:3", [0, 2]),
        ("mlx5_1:x", []),
        (",,ibp,:1", [3]),
        ("=", [0, 1, 2, 3]),
        ("^", []),
    ],
)
def test_lists_match_as_in_nccl(value, admitted):
    assert [index for index, port in enumerate(PORTS) if parse(value, 32).admits(*port)] == admitted


def test_entries_beyond_the_limit_are_ignored():
    assert not parse("a,b,c", 2).admits("c")


@given(st.text().filter(lambda text: not text.startswith("^")), NAMES)
def test_a_caret_inverts_any_list(value, name):
    assert parse(value, 16).admits(name, 1) != parse(f"^{value}", 16).admits(name, 1)


@given(st.lists(NAMES, min_size=1, max_size=16), NAMES)
def test_an_exact_list_admits_just_its_names(names, name):
    assert parse("=" + ",".join(names), 16).admits(name) == (name in names)
