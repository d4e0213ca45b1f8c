import json
import re
import signal
import socket
import subprocess
import time
from base64 import b64decode

import httpx
import pytest
from local_site import json_reply
from ports import free_port
from project import COMMAND


def until(happened, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := happened()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Isoxya:
    """A real server, with a processor that returns each page's links and a streamer, both at `plugins`."""

    until = staticmethod(until)

    def __init__(self, folder, plugins, options):
        self.folder, self.plugins, self.options = folder, plugins, options
        self.port = free_port()
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", trust_env=False, timeout=60)
        plugins.pages.update({"/data": self._links, "/stream": "ok"})
        self.start()
        self.processor = self.create("/processor", url=f"{plugins.url}/data", tag="a/{{ b }}")["href"]
        self.streamer = self.create("/streamer", url=f"{plugins.url}/stream", tag="s")["href"]

    @staticmethod
    def _links(seen):
        call = json.loads(seen.body)
        urls = re.findall(r"href='(.*?)'", b64decode(call["body"]).decode())
        return json_reply(
            {"data": call["meta"], "urls": [*urls, *filter(None, [call["header"].get("Location")])]}
        )

    def start(self):
        command = [*COMMAND, "serve", "--no-token", f"--port={self.port}", *self.options]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        until(self._is_listening)

    def _is_listening(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(60)

    def get(self, href):
        return self.http.get(href).raise_for_status().json()

    def create(self, path, **body):
        answer = self.http.post(path, content=json.dumps(body))
        assert answer.status_code == 201, answer.text
        assert answer.headers["Location"] == answer.json()["href"]
        return answer.json()

    def crawl(self, url, **more):
        site = self.create("/site", url=url, rate_limit=1000, channels=2)["href"]
        plugins = {"processors": [{"href": self.processor}], "streamers": [{"href": self.streamer}]}
        return self.create(f"{site}/crawl", **plugins | more)

    def ended(self, crawl):
        until(lambda: self.get(crawl["href"])["status"] != "pending")
        return self.get(crawl["href"])

    def streamed(self, crawl):
        """By idempotency key."""
        posts = {
            s.headers["Idempotency-Key"]: json.loads(s.body) for s in self.plugins.log if s.path == "/stream"
        }
        return [body for body in posts.values() if body["crawl"]["href"] == crawl["href"]]


@pytest.fixture
def api(request, tmp_path, other_site):
    in_postgres = getattr(request, "param", None) == "postgres"
    server = Isoxya(
        tmp_path, other_site, ["--state", request.getfixturevalue("postgres_url")] if in_postgres else []
    )
    yield server
    server.http.close()
    server.stop()
