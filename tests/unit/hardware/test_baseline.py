"""`nodemend baseline`, and a fleet that is checked against what it wrote."""

import json
import subprocess
import sys

import pytest
import yaml

from support import captures, driver, machines, rdma
from support.fake_node import FakeNode
from support.smi import links

GPU = "0000:48:00.0"
PORT = "/sys/class/infiniband/mlx5_3/ports/1"
CHANGES = {
    "good": lambda node: None,
    "newer": lambda node: driver.healthy(node, "570.133.20"),
    "no_gpu": lambda node: rdma.delete(node, f"/sys/bus/pci/devices/{GPU}"),
    "no_adapter": lambda node: rdma.delete(node, "/sys/class/infiniband/mlx5_3", "/sys/bus/pci/devices/0000:61:00.0"),
    "no_link": lambda node: node.put(f"{PORT}/state", "1: DOWN\n"),
    "half_rate": lambda node: node.put(f"{PORT}/rate", "200 Gb/sec (2X NDR)\n"),
    "no_nvlink": lambda node: driver.smi(node, {GPU: {"nvlink": links(inactive=[2])}}),
    "no_dimm": lambda node: node.put("/proc/meminfo", f"MemTotal: {2048 * 31 // 32 * 2**20} kB\n"),
}


def nodemend(*args):
    argv = [sys.executable, "-m", "nodemend", *map(str, args)]
    return subprocess.run(argv, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fleet")
    for name, change in CHANGES.items():
        node = FakeNode(tmp_path_factory.mktemp(name))
        machines.hgx_host(node)
        node.hostname = name
        node.put("/sys/devices/system/cpu/online", "0-223\n")
        change(node)
        (directory / f"{name}.json").write_text(captures.text_of(node))
    return directory


@pytest.fixture(scope="module")
def baseline(fleet):
    return nodemend("baseline", "--from", fleet / "good.json")


def test_it_states_what_the_node_has(baseline):
    assert (baseline.returncode, baseline.stderr) == (0, "")
    stated = yaml.safe_load(baseline.stdout)["hardware_expected"]
    assert (
        stated.items()
        >= {
            "gpus": 8,
            "nvlinks": 18,
            "rdma_ports": [{"rate": 400, "count": 8}, {"rate": 200, "count": 1}],
            "driver": ">=550.127.05",
            "kernel": ">=5.15.0-125",
            "cpus": 224,
            "memory": "2007 GiB",
        }.items()
    )


def test_each_loss_is_a_fault_on_that_node_alone(fleet, baseline, tmp_path):
    (tmp_path / "gpu.yml").write_text(baseline.stdout)
    done = nodemend("check", "--from", fleet, "-e", f"@{tmp_path}/gpu.yml", "--only", "hardware", "--format", "json")
    found = {
        node["name"]: finding["summary"]
        for node in json.loads(done.stdout)["nodes"]
        for finding in node["findings"]
        if (finding["id"], finding["status"]) == ("hardware.expected", "fault")
    }
    one_port_short = "the node has 7 active RDMA ports at 400 Gb/s, expected 8"
    assert found == {
        "no_gpu": "the node has 7 GPUs, expected 8",
        **dict.fromkeys(("no_adapter", "no_link", "half_rate"), one_port_short),
        "no_nvlink": "the node has a GPU with 17 active NVLinks, expected 18",
        "no_dimm": "the node has 1984.0 GiB of memory, expected 2007.0",
    }


def test_a_node_that_is_visibly_sick_is_not_passed_off_as_good(fleet):
    done = nodemend("baseline", "--from", fleet / "no_nvlink.json")
    assert (done.returncode, "no_nvlink may not be a good node: hardware.nvlink" in done.stderr) == (1, True)


def test_nodes_that_differ_give_no_baseline(fleet):
    done = nodemend("baseline", "--from", fleet / "good.json", fleet / "no_gpu.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "good and no_gpu differ in gpus (8 and 7)" in done.stderr


def test_nodes_that_differ_only_in_memory_give_the_least(fleet):
    done = nodemend("baseline", "--from", fleet / "good.json", fleet / "no_dimm.json")
    assert yaml.safe_load(done.stdout)["hardware_expected"]["memory"] == "1944 GiB"


def test_a_model_that_ansible_would_evaluate_is_left_out(fleet, tmp_path):
    captured = json.loads((fleet / "good.json").read_text())
    captured["gpus"][0]["name"] = "{{ 6 * 7 }}"
    (tmp_path / "odd.json").write_text(json.dumps(captured))
    done = nodemend("baseline", "--from", tmp_path / "odd.json")
    assert ("{{" in done.stdout, "gpu_model is left out" in done.stderr) == (False, True)


@pytest.mark.parametrize("content", [None, "", '{"capture": 1'])
def test_a_file_that_is_no_capture_is_an_error(tmp_path, content):
    if content is not None:
        (tmp_path / "gpu01.json").write_text(content)
    done = nodemend("baseline", "--from", tmp_path / "gpu01.json")
    assert (done.returncode, done.stdout, "gpu01.json: " in done.stderr) == (2, "", True)
