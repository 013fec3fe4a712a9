"""From described nodes to findings: rails, links that are down, and nodes that leave."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric import conductor
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.lineup import Lineup
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.member import Link, Member
from support.model_fabric import SOUND, conduct, fleet, link, member, slow

DOWN = "DOWN, Polling"


def trouble(members, *model, **more):
    outcome, _ = conduct(members, *model, **more)
    found = {name: [f"{it.id} {it.status} {it.summary}" for it in outcome.findings(name)] for name in members}
    return {name: "\n".join(lines) for name, lines in found.items() if not all(" ok " in line for line in lines)}


def rails(members, name):
    return {port.name: port.rail for port in Lineup(members, "auto").ports if port.node == name}


def test_a_slow_port_is_a_ticket():
    members = fleet(5)
    members["gpu3"].links[1] = link(1, switch="0x1", far_end='switch "leaf7" port 12')
    outcome, _ = conduct(members, slow("gpu3 mlx5_1"))
    [finding] = outcome.findings("gpu3")
    assert finding.remedy.text.startswith('Reseat or replace the cable from gpu3 mlx5_1 to switch "leaf7" port 12')
    assert sum(": 100 Gb/s" in line for line in finding.evidence) >= 6
    assert [(it["status"], it["sent_gbps"]) for it in outcome.node("gpu3", {})["fabric"]] == [
        ("ok", 390),
        ("fault", 100),
    ]
    assert outcome.to_exclude() == ["gpu3"]
    assert outcome.node("gpu3", {"fabric.port": "ticket 12"})["status"] == "skipped"


def test_mixed_rail_counts_are_tested_on_the_rails_that_they_share():
    members = {**fleet(4, rails=4), "small": member(link(0), link(2)), "large": member(*map(link, range(5)))}
    assert rails(members, "small") == {"mlx5_0": "mlx5_0", "mlx5_2": "mlx5_2"}
    assert trouble(members) == {}
    assert "mlx5_4 had no partner" in conduct(members)[0].findings("large")[0].evidence
    assert list(trouble(members, slow("small mlx5_2"))) == ["small"]


def test_a_rail_is_known_by_its_slot_when_names_differ_or_have_shifted():
    members = fleet(3, rails=3)
    members["renamed"] = member(*(link(n, name=f"ibp{n}s0") for n in range(3)))
    members["shifted"] = member(link(1, name="mlx5_0"), link(2, name="mlx5_1"))
    members["other"] = member(link(7, name="rocep1"), link(8, name="rocep2"))
    assert list(rails(members, "renamed").values()) == ["mlx5_0", "mlx5_1", "mlx5_2"]
    assert list(rails(members, "shifted").values()) == ["mlx5_1", "mlx5_2"]
    assert list(rails(members, "other").values()) == ["mlx5_0", "mlx5_1"]


def test_infiniband_is_never_paired_with_ethernet():
    members = {**fleet(2, rails=1), "roce": member(link(0, layer="Ethernet"))}
    assert list(trouble(members, lambda *ends: SOUND if len({end[:3] for end in ends}) == 1 else [0, "dead", ""])) == [
        "roce"
    ]
    assert "had no partner" in trouble(members)["roce"]


def test_a_port_without_a_link_is_a_fault_only_where_its_like_have_one():
    members = {name: member(link(0), link(1), link(2, down=DOWN)) for name in "abcd"}
    assert trouble(members) == {}
    members["b"].links[1].down = DOWN
    assert trouble(members) == {
        "b": "fabric.port fault mlx5_1 has no link (DOWN, Polling): its cable is out, or its switch port is off"
    }
    members["b"].links[1].down = "INIT, LinkUp"
    assert "subnet manager" in conduct(members)[0].findings("b")[0].remedy.text


def test_one_cabled_spare_port_does_not_make_the_others_faults():
    members = {name: member(link(0), link(1, down="" if name == "a" else DOWN)) for name in "abcd"}
    assert trouble(members) == {}


def test_a_cable_that_is_pulled_midway_counts_against_no_partner():
    def report(name, turn):
        return {"jobs": [], "down": ["mlx5_0"]} if name == "gpu1" and turn > 4 else {}

    found = trouble(fleet(4), report=report)
    assert (list(found), "mlx5_0 lost its link during the test" in found["gpu1"]) == (["gpu1"], True)


@pytest.mark.parametrize(
    ("last_word", "finding", "excluded"),
    [
        ({"jobs": ["Slurm job 7"]}, "fabric.port skipped its results were dropped", []),
        ({"gone": "refused"}, "fabric.node unknown it stopped answering in round 2", ["gpu2"]),
        ({"silent": "timed out"}, "fabric.node unknown it stopped answering in round 2", ["gpu2"]),
    ],
)
def test_a_node_that_leaves_gets_no_more_traffic_and_spoils_no_partner(last_word, finding, excluded):
    model = slow("gpu2 mlx5_0"), lambda name, turn: last_word if name == "gpu2" and turn >= 3 else {}
    found = trouble(fleet(5), *model)
    assert (list(found), found["gpu2"].startswith(finding)) == (["gpu2"], True)
    outcome, turns = conduct(fleet(5), *model)
    assert ("gpu2" in str(turns[4:]), outcome.to_exclude()) == (False, excluded)


def test_a_node_that_only_the_relay_cannot_reach_is_called_by_its_partners():
    assert trouble(fleet(4), report=lambda name, turn: {"silent": "timed out"} if name == "gpu0" else {}) == {}


@pytest.mark.parametrize("first_turn", [0, 4])
def test_a_relay_that_is_cut_off_blames_nobody(first_turn):
    with pytest.raises(conductor.RelayLost):
        conduct(fleet(4), report=lambda name, turn: {"silent": "x"} if name != "gpu0" and turn >= first_turn else {})


@pytest.mark.parametrize("told", [None, [], "fast", [float("nan"), "", ""], [-1, "", ""], [0, "", ""], [1, "odd", ""]])
def test_a_malformed_result_is_no_measurement(told):
    found = trouble(fleet(4, rails=1), lambda *ends: told if "gpu1 mlx5_0" in ends else SOUND)
    assert found == {"gpu1": "fabric.port unknown mlx5_0 could not be judged: the result was lost"}


@pytest.mark.parametrize(
    "change", [{"addresses": ["example.org"]}, {"tcp_port": 70000}, {"links": [{}]}, {"links": None}, {"no_tcp": 1}]
)
def test_a_malformed_description_is_refused(change):
    sound = member(link(0))
    assert Member.from_json(sound.to_json()) == sound
    with pytest.raises(ValueError, match=r"it|address"):
        Member.from_json({**sound.to_json(), **change})


def test_auto_follows_most_nodes_and_the_others_are_unknown():
    plain = Member("host", ["192.0.2.9"], no_rdma="it has no port")
    assert trouble({**fleet(3), "plain": plain}) == {"plain": "fabric.port unknown it has no port"}
    assert Lineup({**fleet(1), "a": plain, "b": plain}, "auto").transport == "tcp"


@pytest.mark.parametrize("result", [[100, "", ""], [0, "dead", ""]])
@pytest.mark.parametrize("switches_known", [True, False])
@pytest.mark.parametrize(("nodes", "first", "size"), [(8, 0, 2), (32, 0, 7), (32, 9, 7), (33, 27, 6), (128, 31, 32)])
def test_behind_a_bad_uplink_no_cable_is_blamed_and_that_side_is_excluded(nodes, first, size, switches_known, result):
    members, behind = fleet(nodes, rails=1), [f"gpu{n}" for n in range(first, first + size)]
    for name, each in members.items() if switches_known else ():
        each.links[0].switch = "0x2" if name in behind else "0x1"
    outcome, _ = conduct(members, lambda *ends: result if sum(end.split()[0] in behind for end in ends) == 1 else SOUND)
    found = {name: {each.id for each in outcome.findings(name) if each.status.name != "OK"} for name in members}
    assert {name: ids for name, ids in found.items() if ids} == {name: {"fabric.path"} for name in behind}
    assert outcome.to_exclude() == behind


def test_the_same_pci_address_in_another_chassis_is_no_sign_of_the_same_rail():
    members = {**fleet(4, rails=4), "other": member(*(link(n + 1, name=f"mlx5_{n}") for n in range(4)))}
    assert list(rails(members, "other").values()) == [f"mlx5_{n}" for n in range(4)]


def test_a_lost_interface_is_named_and_not_the_one_that_nccl_falls_back_to():
    def node(*links):
        return Member("host", ["192.0.2.1"], links=[Link(name, down=down) for name, down in links])

    fallen = node(("eth0", ""), ("ib0", "down"))
    members = {"a": node(("ib0", "")), "b": node(("ib0", "")), "c": fallen, "d": node(("ib0", "down"))}
    lineup = Lineup({**members, "e": Member(no_tcp="no interface")}, "tcp")
    assert ({str(port) for port in lineup.missing_links()}, lineup.odd_ones_out) == ({"c ib0", "d ib0"}, ["e"])
    everywhere = Lineup(dict.fromkeys("abc", fallen), "tcp")
    assert ({port.name for port in everywhere.ports}, everywhere.missing_links()) == ({"eth0"}, {})
