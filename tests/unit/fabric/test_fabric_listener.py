"""Real listeners on this machine's loopback: whom they serve, when they end, and who conducts."""

import socket
import threading

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric import election, listener, relay, wire
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.member import Member
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.order import End, Order, Pace

KEY, LOOPBACK, PACE = b"the run's key", "127.0.0.1", Pace("tcp", 1, 15)


@pytest.fixture
def start(node):
    started = []

    def one(name, patience=600, jobs=()):
        server = listener.bind([0], LOOPBACK)
        ours = listener.Listener(node, server, KEY, name, Member(name), lambda thorough: list(jobs))
        ours.contact = wire.Contact(name, [LOOPBACK], [server.getsockname()[1]])
        ours.thread = threading.Thread(target=ours.serve, args=(patience,))
        ours.thread.start()
        started.append(ours)
        return ours

    yield one
    for each in started:
        each.stopped.set()
        each.thread.join()


def turn(*listeners, pairs=(), last=False):
    orders = [Order(PACE, *(End(each.contact, "lo", LOOPBACK) for each in pair)) for pair in pairs]
    return relay.take_turn(
        KEY, {"pace": PACE, "orders": orders, "contacts": [it.contact for it in listeners], "last": last}
    )


def test_a_turn_measures_both_ways_and_the_last_ends_the_listeners(start):
    a, b = start("a"), start("b")
    answer = turn(a, b, pairs=[(a, b)], last=True)
    assert [(gbps > 0, symptom) for gbps, symptom, _ in answer["measured"]["a"]] == [(True, "")] * 2
    for each in (a, b):
        each.thread.join(60)
    assert [list(report) for report in turn(a, b)["reports"].values()] == [["gone"], ["gone"]]


def test_a_node_that_has_reported_a_job_neither_sends_nor_receives(start):
    a, b = start("a"), start("b", jobs=["Slurm job 7"])
    assert turn(a, b)["reports"]["b"]["jobs"] == ["Slurm job 7"]
    assert turn(a, b, pairs=[(a, b)])["measured"]["a"] == [[0, "unmeasured", "b has a job"]] * 2


@pytest.mark.parametrize(("key", "name"), [(b"another run's key", "a"), (KEY, "another node")])
def test_a_request_of_another_run_or_for_another_node_is_not_served(start, key, name):
    a = start("a")
    with pytest.raises(wire.NotListening):
        wire.ask(a.contact._replace(name=name), key, {"do": "stop"}, 30)
    assert turn(a)["reports"]["a"] == {"jobs": [], "down": []}


def test_stray_input_is_dropped_and_does_not_keep_a_listener_alive(start):
    a = start("a", patience=5)
    with socket.create_connection((LOOPBACK, a.contact.tcp_ports[0])) as stray:
        stray.sendall(b'GET / HTTP/1.0\n0 {"do": "stop", "patience": 9999}\n')
        assert stray.recv(100).startswith(b"nodemend-fabric-1 ")
    a.thread.join(120)
    assert (a.thread.is_alive(), a.stopped.is_set()) == (False, False)


def test_nothing_is_sent_to_another_program_and_the_next_port_is_tried(start):
    heard = []

    def other_program(server):
        with server.accept()[0] as connection:
            connection.sendall(b"SSH-2.0\n")
            heard.append(connection.recv(100))

    a = start("a")
    with socket.create_server((LOOPBACK, 0)) as server:
        thread = threading.Thread(target=other_program, args=(server,))
        thread.start()
        contact = a.contact._replace(tcp_ports=[server.getsockname()[1], *a.contact.tcp_ports])
        assert wire.ask(contact, KEY, {"do": "stop"}, 30) == {}
        thread.join()
    assert heard == [b""]


def test_only_one_node_wins_and_a_loser_frees_its_votes(start):
    nodes = [start(name) for name in "abcde"]
    contacts = [each.contact for each in nodes]
    assert election.Election(contacts[:3], KEY, "c").hold(0)
    rival = election.Election(contacts, KEY, "e")
    assert (rival.hold(0), rival.reaches_most) == (False, True)
    winner = election.Election(contacts, KEY, "c")
    assert winner.hold(0)
    assert ({each.conductor for each in nodes}, list(winner.members())) == ({"c"}, list("abcde"))
