"""The schedule and the blame together, on simulated fabrics."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.model import (
    ALONE,
    DEAD,
    LARGE_HANG,
    NEAR,
    RECEIVING,
    SENDING,
    Port,
)
from support.simulated_fabric import Simulation, leaf, ports_of


def named(simulation):
    return {(each.kind, str(each.port)) for each in simulation.run()}


@pytest.mark.parametrize(("nodes", "runs"), [(3, 40), (4, 40), (8, 60), (9, 40), (70, 8), (256, 2)])
def test_with_noise_and_congestion_the_bad_ports_are_blamed_and_no_others(nodes, runs):
    found = planted = 0
    for seed in range(runs):
        fabric = Simulation(ports_of(nodes, 8), seed, collisions=0.4, zeros=0.001)
        bad = fabric.spoil_at_random(0.05)
        verdicts = fabric.run()
        assert {each.port for each in verdicts} <= bad
        found, planted = found + sum(each.kind == "port" for each in verdicts), planted + len(bad)
    assert found >= 0.99 * planted


@pytest.mark.parametrize("nodes", [2, 3, 4, 5, 8, 33])
def test_a_sound_fabric_takes_three_rounds_in_which_each_port_meets_two_others(nodes):
    fabric = Simulation(ports_of(nodes, 3))
    assert (fabric.run(), list(fabric.rounds)) == ([], [1, 2, 3])
    for port in fabric.ports:
        sent_to = {each.receiver for each in fabric.measurements if each.sender is port}
        assert sent_to == {each.sender for each in fabric.measurements if each.receiver is port}
        assert (port in sent_to, len(sent_to), {each.rail for each in sent_to}) == (True, min(nodes, 3), {port.rail})


def test_no_node_has_two_trials_in_a_turn_and_turns_do_not_grow_with_the_fleet():
    for nodes in (64, 512):
        fabric = Simulation(ports_of(nodes, 8), collisions=0.4)
        fabric.spoil_at_random(0.05)
        fabric.run()
        for turn in (turn for turns in fabric.rounds.values() for turn in turns):
            busy = [node for trial in turn for node in {port.node for port in trial}]
            assert len(busy) == len(set(busy))
        assert max(map(len, fabric.rounds.values())) <= 32


@pytest.mark.parametrize("nodes", [3, 4, 5, 6])
@pytest.mark.parametrize("how", [0.5, DEAD, LARGE_HANG])
@pytest.mark.parametrize("directions", [[SENDING], [RECEIVING], [SENDING, RECEIVING]])
def test_one_bad_port_is_found_wherever_it_is(nodes, how, directions):
    for index in range(nodes):
        fabric = Simulation(ports_of(nodes, 1, gbps=0))
        fabric.spoil(fabric.ports[index], how, directions)
        [verdict] = fabric.run()
        assert (verdict.kind, verdict.port, len(verdict.seen)) == ("port", fabric.ports[index], len(directions))
        assert {(each.round, each.symptom) for each in verdict.seen} == {(ALONE, "" if how == 0.5 else how)}


@pytest.mark.parametrize("how", [0.2, DEAD])
@pytest.mark.parametrize("bad", [(0, 1), (0, 2), (0, 3), (1, 2)])
def test_two_bad_ports_of_four_are_found_even_if_they_spoil_every_first_pair(how, bad):
    fabric = Simulation(ports_of(4, 1))
    for index in bad:
        fabric.spoil(fabric.ports[index], how)
    assert named(fabric) == {("port", f"gpu000{index} mlx5_0") for index in bad}


def test_a_node_is_blamed_if_all_its_ports_fail():
    fabric = Simulation(ports_of(8, 4))
    for port in fabric.ports[4:8]:
        fabric.spoil(port, 0.4)
    assert named(fabric) == {("node", f"gpu0001 mlx5_{rail}") for rail in range(4)}


def test_an_adapter_is_told_from_a_cable_by_its_loopback():
    fabric = Simulation(ports_of(8, 2))
    fabric.spoil(fabric.ports[0], 0.3)
    fabric.spoil(fabric.ports[5], 0.3)
    fabric.loopbacks = {fabric.ports[5]: 0.3, fabric.ports[9]: DEAD}
    assert named(fabric) == {("port", "gpu0000 mlx5_0"), ("adapter", "gpu0002 mlx5_1")}


def test_a_loopback_that_works_nowhere_counts_against_nobody():
    fabric = Simulation(ports_of(4, 1))
    fabric.loopbacks = dict.fromkeys(fabric.ports, DEAD)
    fabric.spoil(fabric.ports[2], 0.3)
    assert named(fabric) == {("port", "gpu0002 mlx5_0")}


@pytest.mark.parametrize("how", [0.3, DEAD])
def test_two_nodes_are_named_as_a_pair_unless_a_loopback_settles_it(how):
    fabric = Simulation(ports_of(2, 1))
    fabric.spoil(fabric.ports[1], how)
    assert named(fabric) == {("pair", "gpu0000 mlx5_0"), ("pair", "gpu0001 mlx5_0")}


def test_of_two_nodes_the_one_whose_loopback_fails_is_blamed():
    for how, directions in ((DEAD, [SENDING, RECEIVING]), (0.2, [SENDING]), (0.2, [SENDING, RECEIVING])):
        fabric = Simulation(ports_of(2, 1))
        fabric.spoil(fabric.ports[1], how, directions)
        fabric.loopbacks[fabric.ports[1]] = how
        assert named(fabric) - {("unsettled", "gpu0000 mlx5_0")} == {("adapter", "gpu0001 mlx5_0")}


def test_a_single_node_is_judged_by_its_loopbacks():
    fabric = Simulation(ports_of(1, 8))
    fabric.loopbacks[fabric.ports[3]] = 0.25
    assert named(fabric) == {("adapter", "gpu0000 mlx5_3")}


@pytest.mark.parametrize("how", [0.3, DEAD, LARGE_HANG])
def test_a_bad_uplink_is_a_path_and_no_port_behind_it_is_blamed(how):
    def through_the_uplink(number, *ends):
        return how if sum(leaf(port) == ("mlx5_1", 1) for port in ends) == 1 else 1

    fabric = Simulation(ports_of(128, 2), elsewhere=through_the_uplink)
    verdicts = fabric.run()
    assert {(each.kind, leaf(each.port)) for each in verdicts} == {
        (it, ("mlx5_1", 1)) for it in ("path", "likely_path")
    }
    assert all(through_the_uplink(0, *it.trial) == how for each in verdicts for it in each.seen)
    assert {len(turn) for turn in fabric.rounds[ALONE]} == {1}


def test_a_port_that_breaks_midway_is_blamed_and_not_its_partners():
    ports = ports_of(8, 1)
    fabric = Simulation(ports, elsewhere=lambda number, *ends: DEAD if number > NEAR and ports[2] in ends else 1)
    assert named(fabric) == {("port", "gpu0002 mlx5_0")}


def test_a_failure_that_does_not_recur_alone_is_not_reported():
    ports = ports_of(8, 1)
    fabric = Simulation(ports, elsewhere=lambda number, *ends: 0.2 if number < ALONE and ports[2] in ends else 1)
    assert (fabric.run(), ALONE in fabric.rounds) == ([], True)


@pytest.mark.parametrize("how", [0.5, DEAD, LARGE_HANG])
def test_a_rail_that_fails_everywhere_fails(how):
    fabric = Simulation(
        ports_of(6, 2), elsewhere=lambda number, sender, receiver: how if sender.rail == "mlx5_1" else 1
    )
    assert named(fabric) == {("rail", f"gpu000{n} mlx5_1") for n in range(6)}


def test_a_bad_port_stands_out_of_a_slow_rail():
    fabric = Simulation(ports_of(6, 1), elsewhere=lambda *_: 0.5)
    fabric.spoil(fabric.ports[4], 0.1)
    assert named(fabric) == {("port" if n == 4 else "rail", f"gpu000{n} mlx5_0") for n in range(6)}


def test_a_rail_that_is_slow_only_under_load_is_congested():
    fabric = Simulation(ports_of(6, 1), elsewhere=lambda number, *_: 0.5 if number < ALONE else 1)
    assert {kind for kind, _ in named(fabric)} == {"congestion"}


@pytest.mark.parametrize(("old", "warned"), [(1, 1), (3, 3), (7, 0)])
def test_a_slower_model_is_no_fault_and_a_few_among_faster_ones_get_a_warning(old, warned):
    models = [("CX-6", 200)] * old + [("CX-7", 400)] * (8 - old)
    ports = [Port(f"gpu{n:04}", "mlx5_0", "mlx5_0", *it, link_gbps=it[1]) for n, it in enumerate(models)]
    assert named(Simulation(ports)) == {("narrow", f"gpu000{n} mlx5_0") for n in range(warned)}


@pytest.mark.parametrize("bad", [(0, 2, 4), (1, 3, 5), (0, 1, 2), (0, 1, 2, 4)])
def test_half_of_the_ports_may_be_slow(bad):
    fabric = Simulation(ports_of(6, 1))
    for index in bad:
        fabric.spoil(fabric.ports[index], 0.1)
    assert {port for _, port in named(fabric)} == {f"gpu000{index} mlx5_0" for index in bad}


def test_the_usual_model_on_a_narrow_link_is_blamed():
    rates = [200 if n == 3 else 400 for n in range(8)]
    ports = [Port(f"gpu{n:04}", "mlx5_0", "mlx5_0", "CX-7", rate, link_gbps=rate) for n, rate in enumerate(rates)]
    assert named(Simulation(ports)) == {("port", "gpu0003 mlx5_0")}


def test_rates_that_the_processor_limits_may_vary_widely():
    for seed in range(50):
        assert named(Simulation(ports_of(6, 1, gbps=0, software=True), seed, noise=0.25, hiccups=0.2)) == set()
