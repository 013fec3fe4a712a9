"""The HTML page in real Chromium, with 2,000 nodes."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from lab.testing import require_programs
from nodemend.report import Report
from support.model_fabric import fleet, nodes_of, slow
from support.results import finding, hostile, result, unreachable


@pytest.fixture(scope="module")
def browser():
    require_programs("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = "headless disable-gpu disable-quic disable-background-networking disable-component-update disable-sync"
    for flag in (*flags.split(), "window-size=1500,900", *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    healthy = [finding(status="ok", summary="fine"), finding("rdma.ports", "ok", "active")]
    broken = result("gpu1777", "fault", healthy[0], finding("rdma.ports", summary="no port", evidence=["mlx5_0: DOWN"]))
    nodes = [result(f"node{number}", "ok", *healthy) for number in range(1997)]
    (tmp_path / "report.html").write_text(Report([*nodes, broken, hostile(), unreachable("gone")]).render("html"))
    browser.get((tmp_path / "report.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def rows(page):
    return page.execute_script("return [...document.querySelectorAll('#grid th')].map((cell) => cell.textContent)")


def test_the_worst_nodes_come_first_and_more_rows_are_drawn_on_scrolling(page):
    assert "gpu1777" in rows(page)[:2]
    assert (rows(page)[2:5], len(rows(page))) == (["gone", "node0", "node1"], 100)
    page.execute_script("document.getElementById('more').scrollIntoView()")
    WebDriverWait(page, 30).until(lambda _: len(rows(page)) == 200)


def test_a_click_on_a_cell_shows_its_evidence_and_remedy(page):
    page.find_element(By.CSS_SELECTOR, "[aria-label='gpu1777 rdma fault']").click()
    detail = page.find_element(By.ID, "detail").text
    assert all(text in detail for text in ("gpu1777: rdma", "mlx5_0: DOWN", "Raise it (running jobs survive)"))


def test_filters_by_status_area_and_text(page):
    search = page.find_element(By.ID, "search")
    search.send_keys("node1996")
    assert rows(page) == ["node1996"]
    search.send_keys("\b" * 8, "mlx5_0")
    assert rows(page) == ["gpu1777"]
    search.send_keys("\b" * 6)
    page.find_element(By.CSS_SELECTOR, "input[value=ok]").click()
    assert page.find_element(By.ID, "shown").text == "3 shown"
    Select(page.find_element(By.ID, "area")).select_by_value("rdma")
    assert rows(page) == ["gpu1777"]


def test_text_from_a_node_stays_text_and_nothing_is_fetched(page):
    page.find_element(By.ID, "search").send_keys("onerror")
    page.find_element(By.CSS_SELECTOR, "#grid th button").click()
    assert "</script><img src=x onerror=" in page.find_element(By.ID, "detail").text
    assert (page.find_elements(By.TAG_NAME, "img"), page.title) == ([], "nodemend check: a fault remains")
    assert page.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_fabric_test_is_shown_by_node_and_rail(browser, tmp_path):
    (tmp_path / "fabric.html").write_text(Report(nodes_of(fleet(4), slow("gpu2 mlx5_1")), "fabric").render("html"))
    browser.get((tmp_path / "fabric.html").as_uri())
    assert [cell.text.split()[0] for cell in browser.find_elements(By.CSS_SELECTOR, "#head th")[2:]] == [
        "mlx5_0",
        "mlx5_1",
    ]
    worst = browser.find_elements(By.CSS_SELECTOR, "#grid tr:first-child button")
    assert [(cell.text, cell.get_attribute("class")) for cell in worst[2:]] == [
        ("390 / 390", "ok"),
        ("100 / 100", "fault"),
    ]
    worst[3].click()
    assert "mlx5_1 is slow" in browser.find_element(By.ID, "detail").text
    assert browser.get_log("browser") == []
