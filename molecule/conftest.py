"""Fixtures for every scenario: testinfra's `host`, the whole `lab`, and the lab's `node` for that host."""

import pytest

from lab.scenario import Scenario


def pytest_configure(config):
    # Plain SSH, over the connection that Ansible left open: testinfra's Ansible backend takes seconds to start.
    scenario = Scenario()
    config.option.connection = "ssh"
    config.option.ssh_config = str(scenario.ssh_config)
    config.option.hosts = ",".join(node.name for node in scenario)
    config.addinivalue_line("markers", "on(*names): run a test that takes `host` or `node` on these nodes only")


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if applies(item)]


def applies(item):
    marker = item.get_closest_marker("on")
    if not marker:
        return True
    if unknown := set(marker.args) - set(item.config.option.hosts.split(",")):
        raise pytest.UsageError(f"{item.nodeid}: the scenario has no node {unknown.pop()}")
    host = item.callspec.params.get("_testinfra_host") if hasattr(item, "callspec") else None
    return host is None or host.backend.hostname in marker.args


@pytest.fixture(scope="session")
def lab():
    return Scenario()


@pytest.fixture(scope="module")
def node(lab, host):
    return lab[host.backend.hostname]
