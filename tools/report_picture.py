"""Remake docs/report.png, the picture of the HTML report.

Run `PYTHONPATH=tests python tools/report_picture.py` after changing the page. It needs chromium and chromedriver.
The nodes are the tests' constructed DGX H100, some with a fault planted. The report is that of `check --from`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By

from support import captures, machines, rdma, slurmd
from support.fake_node import FakeNode

PICTURE = Path(__file__).resolve().parent.parent / "docs/report.png"
LARGEST = 150_000
WIDTH, HEIGHT = 1440, 420
NODES = [f"gpu{number:02}" for number in range(1, 11)]


def _low_memlock(node: FakeNode) -> None:
    slurmd.drop_in(node, "LimitMEMLOCK=64K")
    slurmd.daemon(node, limits={"MEMLOCK": 64 * 1024})


def _slow_rail(node: FakeNode) -> None:
    node.put("/sys/class/infiniband/mlx5_4/ports/1/rate", "100 Gb/sec (4X EDR)\n")


def _no_provider(node: FakeNode) -> None:
    rdma.delete(node, *node.glob("/etc/libibverbs.d/*"))


FAULTS = {"gpu03": _low_memlock, "gpu07": _low_memlock, "gpu05": _slow_rail, "gpu10": _no_provider}


def write_report(directory: Path) -> Path:
    for name in NODES:
        node = FakeNode(directory / "nodes" / name)
        machines.dgx_h100(node)
        if name in FAULTS:
            FAULTS[name](node)
        # Captures of one host name go by their files' names.
        (directory / f"{name}.json").write_text(captures.text_of(node))
    check = [sys.executable, "-m", "nodemend", "check", "--format", "html", "--from"]
    done = subprocess.run([*check, *(f"{name}.json" for name in NODES)], cwd=directory, stdout=subprocess.PIPE)
    if done.returncode != 1:
        sys.exit(f"check exited with {done.returncode}, and should have found the planted faults")
    page = directory / "report.html"
    page.write_bytes(done.stdout)
    return page


def photograph(page: Path) -> bytes:
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        sys.exit("install chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update", "hide-scrollbars"]
    for flag in (*flags, *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as browser:
        size = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get(page.as_uri())
        browser.find_element(By.CSS_SELECTOR, "#grid td button.fault").click()
        return browser.get_screenshot_as_png()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        picture = photograph(write_report(Path(scratch)))
    if len(picture) > LARGEST:
        sys.exit(f"the picture has {len(picture):,} bytes, and may have {LARGEST:,}")
    PICTURE.write_bytes(picture)
