"""The real `collector serve`, and a real Chromium that can reach nothing but 127.0.0.1."""

import os
import subprocess
import time

import httpx
import pytest
from chromium import launch_options
from playwright.sync_api import expect, sync_playwright
from ports import free_port
from project import COMMAND

TOKEN = "a-token-for-the-tests"
PATIENCE_MS = 60_000


class AppServer:
    """`collector serve` on a folder. It keeps its port when it is stopped and started again."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60, trust_env=False
        )

    def start(self):
        self._process = subprocess.Popen(
            [*COMMAND, "serve", str(self.folder), "--port", str(self.port)],
            env={**os.environ, "COLLECTOR_TOKEN": TOKEN},
            stdin=subprocess.DEVNULL,
        )
        while self._process.poll() is None:
            try:
                return self.api.get("/api/spiders").raise_for_status()
            except httpx.ConnectError:
                time.sleep(0.05)
        pytest.fail("collector serve did not start")

    def stop(self):
        self._process.terminate()
        self._process.wait(60)


@pytest.fixture
def app(tmp_path):
    """A server on the folder that the `project` fixture writes to."""
    server = AppServer(tmp_path)
    server.start()
    yield server
    server.api.close()
    server.stop()


# Playwright keeps an event loop in this thread, so it must not outlive the module and meet other tests.
@pytest.fixture(scope="module")
def chromium():
    options = launch_options()
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**options)


@pytest.fixture
def page(chromium, app):
    """A signed-in tab: `page.goto("/#/pick")`. An uncaught error in the app fails the test."""
    with chromium.new_context(base_url=app.url, locale="en-GB", timezone_id="Europe/London") as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = context.new_page()
        errors = []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(f"/?token={TOKEN}")
        yield tab
    assert errors == []
