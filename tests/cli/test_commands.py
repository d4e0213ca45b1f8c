import json
import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import click
import pytest
from catalogue import SPIDER, stock
from local_site import Reply
from project import COMMAND

import collector
from collector.cli import MODULES, commands

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", MODULES)
def test_every_command_has_examples_and_is_documented(name):
    command = commands.get_command(click.Context(commands), name)
    manual = (ROOT / "docs/commands.md").read_text()
    assert f"collector {name}" in command.epilog
    assert f"`{name}" in manual
    options = [option.opts for option in command.params if isinstance(option, click.Option)]
    assert [names for names in options if not any(each in manual for each in names)] == []


def test_version_and_schema_go_to_stdout(project):
    assert project.run("--version").stdout == f"collector {collector.__version__}\n"
    assert "seeds" in json.loads(project.run("schema").stdout)["properties"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run absent.yaml", "absent.yaml"),
        ("run spider.yaml --var novalue", "NAME=VALUE"),
        ("run spider.yaml --state elsewhere", "postgresql://"),
        ("resume spider.yaml", "has no run"),
        ("status spider.yaml", "has no run"),
        ("replay spider.yaml --match (", "not a regex"),
    ],
)
def test_a_mistake_is_exit_2_before_any_request(project, site, arguments, words):
    project.spider(SPIDER)
    assert words in project.run(*arguments.split(), exits=2).stderr
    assert site.log == []


def test_data_goes_to_stdout_and_json_logs_to_stderr(project, site):
    expected = stock(site, 1, per_list=2)
    project.spider(SPIDER)
    done = project.run("run", "spider.yaml", "-o", "-", "--log-json")
    assert [json.loads(line)["title"] for line in done.stdout.splitlines()] == [r["title"] for r in expected]
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert [line["event"] for line in lines].count("Fetched") == 3
    assert lines[-1]["stats"]["records"] == 2


def test_the_next_command_repeats_the_options_but_no_secret(project, site):
    site.pages["*"] = Reply(status=403)
    project.spider('vars: {town: ""}\nseeds: "SITE/{{ vars.town }}"')
    options = ["--var", "town=St Ives", "--set", "auth.bearer=do-not-show", "--dir", "here", "-o", "x.csv"]
    said = project.run("run", "spider.yaml", *options, exits=1).stderr
    assert (
        "collector replay spider.yaml --var 'town=St Ives' --set 'auth.bearer=***' --dir here -o x.csv"
        in said
    )
    assert not any(b"do-not-show" in path.read_bytes() for path in (project.folder / "here").iterdir())


def test_scraped_text_cannot_steer_the_terminal(project, site):
    site.pages["/"] = Reply("<p>\x1b[2Jgone</p>")
    project.spider("seeds: SITE/\nfail_if: p")
    said = project.run("run", "spider.yaml", "-v", exits=1).stderr
    assert "gone" in said
    assert "\x1b" not in said


def test_a_terminal_gets_a_live_bar(project, site):
    stock(site, 1, delay=lambda: 0.1)
    project.spider(SPIDER)
    screen, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(
        [*COMMAND, "run", "spider.yaml"], cwd=project.folder, stderr=terminal, env=env
    ) as crawl:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert crawl.returncode == 0
    assert b"\x1b[" in shown
    assert b"10 records from 11 pages" in shown


def test_the_python_api_runs_replays_and_reads(project, site, tmp_path):
    expected = stock(site, 1, per_list=2)
    site.pages["/item/0"] = [Reply(status=404), site.pages["/item/0"]]
    spider = collector.load(project.spider(SPIDER), settings={"http.retries": "0"})
    assert not collector.run(spider, directory=tmp_path / "state")["ok"]
    assert collector.replay(spider, directory=tmp_path / "state", outputs=[tmp_path / "out.json"])["ok"]
    assert project.records("out.json") == expected
    assert list(collector.records(spider, directory=tmp_path / "state")) == project.json("out.json")
    with pytest.raises(collector.SpiderError, match=r"spider\.yaml:1:1"):
        collector.load(project.spider("sedes: []"))


def test_a_stored_run_does_not_need_its_seed_file(project, site):
    site.pages["/"] = "<h1>One</h1>"
    (project.folder / "urls.txt").write_text(f"{site.url}/\n")
    project.spider("seeds: {urls_from: urls.txt}\nfields: {title: h1}")
    project.run()
    (project.folder / "urls.txt").unlink()
    project.run("status", "spider.yaml")
    project.run("replay", "spider.yaml")
    project.run("export", "spider.yaml", "-o", "out.json")
    assert project.records("out.json") == [{"title": "One"}]
    assert "there is no file" in project.run(exits=2).stderr


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_run_outlives_its_stderr(project, site, redirection):
    site.pages["/"] = "<h1>One</h1>"
    project.spider("seeds: SITE/\nfields: {title: h1}")
    shell = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "run", "spider.yaml", "-v", "-o", "-"]
    assert json.loads(subprocess.check_output(shell, cwd=project.folder))["title"] == "One"
