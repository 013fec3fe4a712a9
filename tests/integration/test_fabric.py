"""The fabric test over TCP, on six nodes under real Slurm: what it names, through both ways in."""

import contextlib
import itertools

import pytest

from support.fabric_lab import (
    LISTENERS,
    QUICK,
    THROTTLE,
    as_admin,
    as_researcher,
    black_hole,
    cluster,
    compute,
    on_the_way_in,
    on_the_way_out,
    small_mtu,
    trouble,
)

both_ways_in = pytest.mark.parametrize("run", [as_admin, as_researcher])


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(*cluster(6))


@pytest.fixture(autouse=True)
def _no_listener_is_left(lab):
    yield
    for node in compute(lab):
        node.wait_for(f"! {LISTENERS}", timeout=15)


@both_ways_in
@pytest.mark.parametrize("times", [1, pytest.param(10, marks=pytest.mark.full)])
def test_a_healthy_fabric_raises_nothing(lab, run, times):
    for _ in range(times):
        result = run(lab)
        assert (result.rc, trouble(result)) == (0, {})
        ports = [port for node in result.json()["nodes"] for port in node["fabric"]]
        assert [(port["port"], port["sent_gbps"] > 0 < port["received_gbps"]) for port in ports] == [("eth0", True)] * 6
        assert "Round 3 of at most 6" in result.stderr


@both_ways_in
@pytest.mark.parametrize(
    ("plant", "verb", "key"), [(on_the_way_out, "sends", "sent"), (on_the_way_in, "receives", "received")]
)
def test_a_throttled_node_is_named_and_no_other(lab, run, plant, verb, key):
    with plant(lab, "gpu3", THROTTLE):
        result = run(lab)
    found = trouble(result)
    assert (result.rc, list(found)) == (1, ["gpu3"])
    assert found["gpu3"].startswith("fabric.port fault eth0 is slow")
    assert f"{verb} at" in found["gpu3"]
    assert result.json()["nodes"][2]["fabric"][0][f"{key}_gbps"] < 0.006


@both_ways_in
def test_a_black_holed_node_is_named_even_if_it_was_to_conduct(lab, run):
    with black_hole(lab, "gpu1"):
        result = run(lab) if run is as_admin else run(lab, srun="-N6 --kill-on-bad-exit")
    found = trouble(result)
    # The reporting task's own exit code may make srun kill those that are just ending.
    assert (result.rc in (1, 143), list(found)) == (True, ["gpu1"])
    assert "fault" in found["gpu1"]
    assert "nothing" in found["gpu1"]


def test_the_probe_ends_with_the_nodes_to_exclude_and_srun_takes_them(lab):
    """An odd number of nodes, with two tasks on each."""
    with on_the_way_out(lab, "gpu5", THROTTLE):
        result = as_researcher(lab, "", srun="-w gpu[1-5] --ntasks-per-node=2 --wait=8")
    option = result.stdout.split()[-1]
    assert (result.rc, option) == (1, "--exclude=gpu5")
    assert "gpu5" not in lab["ctl"].output(f"srun -N5 {option} hostname", user="researcher")


def test_a_small_mtu_is_named_as_one_by_the_playbook(lab):
    with small_mtu(lab, "gpu2"):
        result = lab.playbook("nodemend.gpu.fabric", "-l", "gpu2,gpu3,gpu4", *QUICK, check=False)
    assert result.rc == 2
    assert "fault fabric.port: on eth0 small messages pass and large ones hang" in result.stdout
    assert [line.split()[0] for line in result.stdout.splitlines() if "failed=1" in line] == ["gpu2"]


def test_a_broken_path_blames_neither_end(lab):
    with black_hole(lab, "gpu2", towards=["gpu5"]):
        result = as_researcher(lab)
    between = "fabric.path fault between gpu2 eth0 and gpu5 eth0: nothing gets through"
    assert trouble(result) == {"gpu2": between, "gpu5": between}
    assert len(result.json()["exclude"]) == 1


def test_three_throttled_nodes_that_spoil_every_first_pair_are_named(lab):
    with contextlib.ExitStack() as faults:
        for name, plant in itertools.product(("gpu1", "gpu3", "gpu5"), (on_the_way_out, on_the_way_in)):
            faults.enter_context(plant(lab, name, THROTTLE.replace("5mbit", "30mbit")))
        assert as_researcher(lab).json()["exclude"] == ["gpu1", "gpu3", "gpu5"]


@pytest.mark.full
def test_an_ib0_that_is_down_is_named_and_not_the_eth0_that_nccl_falls_back_to(lab):
    try:
        for number, node in enumerate(compute(lab), 1):
            node.run(f"ip link add ib0 link eth0 type macvlan mode bridge; ip address add 192.0.2.{number}/24 dev ib0")
            node.run("ip link set ib0 up" if node.name != "gpu3" else "true")
        result = as_researcher(lab)
    finally:
        for node in compute(lab):
            node.run("ip link del ib0", check=False)
    assert list(trouble(result)) == result.json()["exclude"] == ["gpu3"]
    assert trouble(result)["gpu3"].startswith("fabric.port fault ib0 has no link")


def test_two_nodes_are_named_as_a_pair(lab):
    with on_the_way_out(lab, "gpu2", THROTTLE), on_the_way_in(lab, "gpu2", THROTTLE):
        found = trouble(as_researcher(lab, srun="-w gpu1,gpu2"))
    assert found["gpu1"] == found["gpu2"]
    assert found["gpu1"].startswith("fabric.pair fault between gpu1 eth0 and gpu2 eth0: slow")


@both_ways_in
def test_one_node_has_nothing_to_test(lab, run):
    result = run(lab, hosts="gpu1") if run is as_admin else run(lab, srun="-w gpu1")
    assert result.rc == 0
    assert trouble(result) == {
        "gpu1": "fabric.port skipped eth0 had no partner: the test takes a second node on the same rail"
    }
