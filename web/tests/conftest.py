"""Serves the site that `./dev web` built, and opens it in headless Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
TIMEOUT_MILLISECONDS = 300_000
BLANK = '<!doctype html><link rel="icon" href="data:,">'


@pytest.fixture(scope="session")
def address():
    command = [sys.executable, ROOT / "web/serve.py", ROOT / "build/web/site", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        # Without a GPU, the flag gives Chromium's software adapter.
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-webgpu"]
        )


@pytest.fixture
def visit(browser, address):
    """Opens a path, after running `prelude`. An uncaught error or a warning fails the test."""
    pages, complaints = [], []

    def note(message):
        if message.type in ("warning", "error"):
            complaints.append(message.text)

    def open_page(path="", prelude="", **options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", note)
        page.route("**/blank", lambda route: route.fulfill(content_type="text/html", body=BLANK))
        page.add_init_script(prelude)
        page.goto(address + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not complaints
