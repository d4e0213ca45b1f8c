"""A real `collector serve` on a scratch folder."""

import os
import re
import signal
import subprocess
import time
from contextlib import suppress

import httpx
from project import COMMAND

TOKEN = "a-token-for-tests"
NUMBERS = "seeds: {url: 'SITE/{{ n }}', for: {n: {from: 1, to: %d}}}\nfields: {n: {css: h1, type: integer}}\n"


def numbered(seen):
    return f"<h1>{seen.path[1:]}</h1>"


def until(happened, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := happened()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


class Served:
    def __init__(self, folder, *options, env=None, command=COMMAND):
        """A None in `env` unsets that variable."""
        self.folder, self.options, self.log = folder, options, folder.with_name(f"{folder.name}.log")
        given = {**os.environ, "COLLECTOR_TOKEN": TOKEN, **(env or {})}
        self.env = {name: value for name, value in given.items() if value is not None}
        self.http = httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120, trust_env=False)
        self.command = command
        self.start()

    def start(self):
        with self.log.open("w") as log:
            command = [*self.command, "serve", str(self.folder), "--port", "0", *self.options]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        self.url = self.http.base_url = until(self._address)

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r" at (http\S+)/\n", self.log.read_text())
        return found and found[1]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill_runs()
        self.kill()
        self.http.close()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run_ids(self):
        listed = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return list(map(int, listed.stdout.split())) if self.process.poll() is None else []

    def kill_runs(self):
        for id in self.run_ids():
            with suppress(ProcessLookupError):
                os.kill(id, signal.SIGKILL)

    def ask(self, method, path, status=200, **options):
        """A path that does not begin with a slash is under /api/spiders/."""
        response = self.http.request(method, path if path[0] == "/" else f"/api/spiders/{path}", **options)
        assert response.status_code == status, response.text
        return response

    def get(self, path, status=200):
        return self.ask("GET", path, status).json()

    def post(self, path, status=202, **body):
        return self.ask("POST", path, status, json=body).json()

    def reaches(self, path, status="completed"):
        return until(lambda: (report := self.get(path))["status"] == status and report)

    def run(self, name, status="completed", **body):
        return self.reaches(f"{name}/runs/{self.post(f'{name}/runs', **body)['run']}", status)

    def numbers(self, path):
        return [record["n"] for record in self.get(f"{path}/records?limit=10000")["records"]]
