from collections import Counter

import pytest
from catalogue import stop
from postgres_server import PASSWORD, PostgresServer, find_programs
from programs import require

SHORT_LEASE = {"COLLECTOR_LEASE_SECONDS": "3"}
BUSY = "outputs: [out.json, out.csv]\nhttp: {rate: 0, concurrency: 2, per_host: 8, backoff: 0.01}\n"


class Team:
    """Each process has its own User-Agent, so the site's log shows who did what."""

    def __init__(self, project, url):
        self.project, self.url, self.processes = project, url, []
        self.env = dict(SHORT_LEASE)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            if not process.stderr.closed:
                stop(process)

    def spider(self, text):
        """With settings under which no one process can do all the work."""
        self.project.spider(text + BUSY)

    def start(self, command, name, *more, **env):
        arguments = [command, "spider.yaml", "--state", self.url, "--set", f"http.user_agent={name}", *more]
        self.processes.append(self.project.start(*arguments, env=self.env | env))
        return self.processes[-1]

    def worker(self, name, *more, **env):
        worker = self.start("worker", name, "--wait", "90", *more, **env)
        self.hear(worker, "Waiting")
        return worker

    def run(self, command, *more, **options):
        return self.project.run(command, "spider.yaml", "--state", self.url, *more, env=self.env, **options)

    def assemble(self, *names):
        """The leader last, once the workers are waiting for it."""
        workers = [self.start("worker", name, "--wait", "90") for name in names]
        for worker in workers:
            self.hear(worker, "Waiting")
        return self.start("run", "leader"), *workers

    def shares(self):
        return Counter(seen.headers["User-Agent"] for seen in self.project.site.log[:])

    def hear(self, process, words):
        assert any(words in line for line in process.stderr), f"it ended without saying {words!r}"

    def ends(self, *processes, exits=0):
        for process in processes:
            said = process.communicate(timeout=120)[1]
            assert process.returncode == exits, said
            assert PASSWORD not in said
            assert "Traceback" not in said


@pytest.fixture
def team(project, postgres_url):
    with Team(project, postgres_url) as team:
        yield team


@pytest.fixture(scope="module")
def spare_server():
    with PostgresServer(require(find_programs(), "PostgreSQL")) as server:
        yield server


@pytest.fixture
def shaky_team(project, spare_server):
    """Its server may be stopped, and must then be started again."""
    with Team(project, spare_server.new_database()) as team:
        team.server = spare_server
        yield team
