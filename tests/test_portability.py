"""The real commands, in a Python from which the POSIX-only modules and names were removed."""

import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from local_site import json_reply

import collector
from collector.posix import open_file_limit

MODULES = ["fcntl", "resource", "termios", "pwd", "grp"]
OS_NAMES = ["killpg", "setsid", "getpgid", "posix_spawn", "posix_spawnp", "fork", "getuid", "geteuid"]
SIGNAL_NAMES = ["setitimer", "alarm", "SIGALRM", "ITIMER_REAL", "ITIMER_VIRTUAL", "SIGPIPE", "SIGHUP"]
SITECUSTOMIZE = f"""
import os, signal, sys
sys.modules.update(dict.fromkeys({MODULES}))
for name in {OS_NAMES}: delattr(os, name)
for name in {SIGNAL_NAMES}: delattr(signal, name)
"""


@pytest.fixture
def without_posix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("without_posix")
    (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
    return {"PYTHONPATH": str(folder)}


def test_a_run_with_a_url_processor(project, site, without_posix):
    site.pages |= {"/": "<h1>Home</h1>", "/data": json_reply({"data": {"n": 1}})}
    project.spider("seeds: SITE/\nfields: {title: h1}\nprocessors: {url: SITE/data, tag: counts}")
    project.run(env=without_posix)
    assert project.records() == [{"title": "Home"}]
    assert project.records("runs/spider/records.counts.json") == [{"n": 1}]


def test_a_worker(project, site, postgres_url, without_posix):
    site.pages["*"] = "<h1>Page</h1>"
    project.spider(
        "seeds: {url: 'SITE/{{ n }}', for: {n: {from: 1, to: 10}}}\nfields: {title: h1}\nhttp: {rate: 5}"
    )
    shared = ["spider.yaml", "--state", postgres_url]
    with project.start("worker", *shared, "--wait", "90", env=without_posix) as worker:
        assert any("Waiting" in line for line in worker.stderr)
        project.run("run", *shared, env=without_posix)
        said = worker.communicate(timeout=120)[1]
    assert worker.returncode == 0, said
    assert len(project.records()) == 10


@pytest.mark.parametrize(
    "entry", ["command: cat, tag: x", "python: 'json:dumps', tag: x", "use: crawler-html"]
)
def test_a_program_is_refused_before_any_request(project, site, without_posix, entry):
    project.spider(f"seeds: SITE/\nprocessors: {{{entry}}}")
    said = project.run("run", "spider.yaml", "--allow-programs", env=without_posix, exits=2).stderr
    assert "no process groups" in " ".join(said.split())
    assert site.log == []


def test_serving_a_built_in_is_refused(project, without_posix):
    said = project.run("processor", "crawler-html", "--port", "0", env=without_posix, exits=2).stderr
    assert "no process groups" in " ".join(said.split())


def test_the_open_file_limit(without_posix):
    assert open_file_limit() == resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    code = "from collector.posix import open_file_limit; print(open_file_limit())"
    assert subprocess.check_output([sys.executable, "-c", code], env=without_posix) == b"None\n"


def test_only_one_module_makes_posix_calls():
    names = [
        *(f"(import|from) {name}" for name in MODULES),
        *(rf"os\.{name}" for name in OS_NAMES),
        *(rf"signal\.{name}" for name in SIGNAL_NAMES),
        "start_new_session|process_group|pass_fds",
    ]
    pattern = re.compile(rf"\b({'|'.join(names)})\b")
    package = Path(collector.__file__).parent
    files = [*package.rglob("*.py"), *package.parent.glob("adapters/*.py")]
    assert [file.name for file in files if pattern.search(file.read_text(encoding="utf-8"))] == ["posix.py"]
