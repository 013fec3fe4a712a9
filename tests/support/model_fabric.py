"""Described nodes under the real conductor, with a model in place of the relay and the listeners."""

import json

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.conductor import Conductor
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.lineup import Lineup
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.member import RDMA, Link, Member
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.order import Order, Pace
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.outcome import Outcome

SOUND = [390, "", ""]


def link(number, **more):
    usual = {"name": f"mlx5_{number}", "slot": f"0000:{0x40 + number:02x}:00.0:1", "gbps": 400.0, "link_gbps": 400.0}
    return Link(**{"transport": RDMA, "layer": "InfiniBand", **usual, **more})


def member(*links, **more):
    return Member("host", ["192.0.2.1"], 20000, RDMA, list(links), **more)


def fleet(nodes, rails=2):
    return {f"gpu{n}": member(*map(link, range(rails))) for n in range(nodes)}


def conduct(members, result=lambda sender, receiver: SOUND, report=lambda name, turn: {}):
    """`result` gets both ends as `NODE PORT`. `report` gives what a node says after the turn with that number."""
    turns = []

    def relay(turn):
        turn = json.loads(json.dumps(turn))
        turns.append(turn)
        measured = {}
        for order in map(Order.from_json, turn["orders"]):
            ends = [f"{end.contact.name} {end.link}" for end in (order.sender, order.receiver)]
            measured[order.sender.contact.name] = [result(*ends), result(*ends[::-1])]
        reports = {name: report(name, len(turns) - 1) or {"jobs": [], "down": []} for name, *_ in turn["contacts"]}
        return {"measured": measured, "reports": reports}

    test = Conductor(Lineup(members, "auto"), Pace(RDMA, 2, 15), relay, lambda text: None)
    test.call_the_roll(must_reach_half=True)
    test.run()
    return Outcome(test), turns


def nodes_of(members, *model, **more):
    outcome, _ = conduct(members, *model, **more)
    return [{"name": name, **outcome.node(name, {})} for name in members]


def slow(port, gbps=100):
    return lambda sender, receiver: [gbps, "", ""] if port in (sender, receiver) and sender != receiver else SOUND
