"""Outputs through the real command."""

import csv
import json
import os
import signal
import threading

from local_site import Reply

THIRD_PARTY = """
from pathlib import Path
from collector.output import Adapter

class Tally(Adapter):
    def __init__(self, destination):
        super().__init__(destination)
        destination.allow("path")
        self.path = Path(destination.text("path"))

    def write(self, datasets):
        self.path.write_text(" ".join(f"{dataset.name}={len(dataset)}" for dataset in datasets))
        return [str(self.path)]
"""
PAGES = 6
CHAIN = "seeds: SITE/0\npagination: {next: a}\nfields: {n: p}\n"


def serve_chain(site):
    for n in range(PAGES):
        site.pages[f"/{n}"] = f"<p>{n}</p>" + (f"<a href=/{n + 1}>.</a>" if n + 1 < PAGES else "")


def taken(sink):
    """Each idempotency key's number. A key that came twice must have come with the same body."""
    bodies = {(seen.headers["Idempotency-Key"], seen.body) for seen in sink.log}
    return sorted(json.loads(body)["data"][0]["n"] for _, body in bodies)


def test_an_entry_point_is_enough_to_add_an_adapter(project, site, tmp_path):
    info = tmp_path / "packages/tally-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tally\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[collector.adapters]\ntally = tally:Tally\n")
    (info.parent / "tally.py").write_text(THIRD_PARTY)
    env = {"PYTHONPATH": str(info.parent)}
    serve_chain(site)
    project.spider(CHAIN + "outputs: {adapter: tally, path: named.txt}")
    project.run(env=env)
    project.run("export", "spider.yaml", "-o", "by-suffix.tally", env=env)
    assert (tmp_path / "named.txt").read_text() == (tmp_path / "by-suffix.tally").read_text() == "records=6"


def test_the_runs_own_files_are_no_place_for_an_output(project, site):
    serve_chain(site)
    project.spider(CHAIN)
    assert (
        "of the run itself" in project.run("run", "spider.yaml", "-o", "runs/spider/state.db", exits=2).stderr
    )
    assert site.log == []


def test_a_reader_that_leaves_ends_stdout_quietly(project, site):
    site.pages["/"] = "<p>a row of some length" * 5000
    project.spider("seeds: SITE/\neach: p\nfields: {t: ''}\noutputs: ['-', out.json]")
    with project.start() as process:
        assert json.loads(process.stdout.readline())["t"] == "a row of some length"
        process.stdout.close()
        errors = process.stderr.read()
    assert (process.returncode, "pipe" in errors) == (0, False), errors
    assert len(project.json("out.json")) == 5000


def test_an_outage_that_outlasts_the_run_loses_nothing(project, site, other_site):
    serve_chain(site)
    other_site.pages["/"] = Reply(status=503)
    project.spider(CHAIN + f"outputs: {{adapter: streamer, url: '{other_site.url}'}}")
    assert other_site.url in project.run(exits=3).stderr
    other_site.pages["/"] = Reply()
    other_site.log.clear()
    project.run("resume", "spider.yaml")
    assert taken(other_site) == list("012345")
    assert len(site.paths) == PAGES


def test_streams_flow_during_the_crawl_and_survive_a_kill(project, site, other_site, tmp_path):
    serve_chain(site)
    delivering, killed = threading.Event(), threading.Event()
    page = site.pages["/3"]
    site.pages["/3"] = lambda seen: killed.wait(60) and page
    other_site.pages["/"] = [Reply(), lambda seen: delivering.set() or (killed.wait(60) and Reply())]
    streams = f"[{{adapter: streamer, url: '{other_site.url}'}}, {{path: out.jsonl, ordered: false}}]"
    project.spider(CHAIN + f"outputs: {streams}")
    with project.start() as process:
        flowed = delivering.wait(30)
        os.killpg(process.pid, signal.SIGKILL)
    killed.set()
    assert flowed
    project.run()
    assert taken(other_site) == list("012345")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["n"] for line in lines) == list("012345")


def test_postgres_takes_a_run_twice_without_doubling_or_showing_its_password(project, site, postgres_url):
    import psycopg
    from postgres_server import PASSWORD

    serve_chain(site)
    project.spider(CHAIN + "key: n\noutputs: '{{ env.DATABASE }}'")
    said = "".join(project.run(env={"DATABASE": postgres_url}).stderr for _ in range(2))
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute("select count(*) from records").fetchone() == (PAGES,)
    assert PASSWORD not in said
    assert not any(
        PASSWORD.encode() in path.read_bytes() for path in project.folder.rglob("*") if path.is_file()
    )


def test_every_seed_row_that_leads_to_no_record_is_streamed(project, site, other_site, tmp_path):
    site.pages["*"] = "nothing here"
    other_site.pages["/"] = Reply()
    (tmp_path / "rows.jsonl").write_text("".join(f'{{"n": {n}}}\n' for n in ("1", "2", "1", "null")))
    project.spider(
        "seeds: {rows_from: rows.jsonl, url: 'SITE/{{ row.n }}', carry: row}\neach: p\nfields: {t: ''}\n"
        f"outputs: {{adapter: streamer, url: '{other_site.url}'}}"
    )
    project.run()
    bodies = {seen.headers["Idempotency-Key"]: json.loads(seen.body) for seen in other_site.log}
    assert {body["url"]: [record["n"] for record in body["data"]] for body in bodies.values()} == {
        "about:blank": [None],
        f"{site.url}/1": [1, 1],
        f"{site.url}/2": [2],
    }


def test_rows_that_a_replay_sets_free_are_not_streamed_as_a_repeat(project, site, other_site):
    site.pages.update({"/": "<li>a<li>b<a href=/b></a>", "/b": [Reply(status=403), "nothing here"]})
    other_site.pages["/"] = Reply()
    project.spider(
        "seeds: SITE/\neach: li\nfields: {n: ''}\nfollow: {links: a, page: more, merge: true}\n"
        "pages: {more: {each: p, fields: {t: ''}}}\n"
        f"outputs: {{adapter: streamer, url: '{other_site.url}'}}"
    )
    project.run(exits=1)
    project.run("replay", "spider.yaml")
    firsts = {seen.headers["Idempotency-Key"]: json.loads(seen.body) for seen in reversed(other_site.log)}
    assert {record["n"] for body in firsts.values() for record in body["data"]} == {"a", "b"}


def test_blank_keys_and_a_deep_record_reach_every_output_and_diff(project, site):
    deep = '{"a":' * 600 + "1" + "}" * 600
    rows = '[{"id": "", "v": 1}, {"id": "", "v": 2}, {"id": " ", "v": 3}, {"id": " ", "v": %s}]'
    site.pages["/"] = [rows % 4, rows % deep]
    outputs = "[out.csv, out.db, out.json, {path: live.jsonl, ordered: false}]"
    project.spider(f"seeds: SITE/\nformat: json\neach: '@'\nkey: id\noutputs: {outputs}")
    project.run()
    project.run()
    assert (
        len(project.records("out.json")) == len((project.folder / "live.jsonl").read_text().splitlines()) == 4
    )
    header, *lines = csv.reader((project.folder / "out.csv").read_text().splitlines())
    assert header == ["id", "v", "v" + ".a" * 99, "source_url"]
    assert lines[3][2] == '{"a": ' * 501 + "1" + "}" * 501
    assert "1 added, 1 removed, 0 changed" in project.run("diff", "spider.yaml").stdout


def test_json_at_the_parsers_limit_of_depth_is_written_or_fails_its_page(project, site):
    depths = range(850, 1000, 5)
    site.pages |= {f"/{n}": '{"v":' + "[" * n + "]" * n + "}" for n in depths}
    seeds = f"{{url: 'SITE/{{{{ n }}}}', for: {{n: {list(depths)}}}}}"
    project.spider(f"seeds: {seeds}\nformat: json\nfields: {{v: v}}\noutputs: [out.csv, out.db]")
    with project.start() as process:
        assert "Traceback" not in process.communicate(timeout=120)[1]
    written = len((project.folder / "out.csv").read_text().splitlines()) - 1
    assert written > 0
    assert written + len(project.failures) == len(depths)


def test_a_key_with_one_blank_part_still_tells_a_change(project, site):
    site.pages["/"] = [f"land,state,cases\nPeru,,{cases}\nPeru,,{cases}\n" for cases in (1, 2)]
    project.spider("seeds: SITE/\nformat: csv\nkey: [land, state]")
    project.run()
    project.run()
    assert "0 added, 0 removed, 1 changed" in project.run("diff", "spider.yaml").stdout


def test_a_deep_record_can_be_tried_and_recorded(project, site):
    site.pages["/"] = '[{"v":' + '{"a":[' * 300 + "1" + "]}" * 300 + "}]"
    project.spider("seeds: SITE/\nformat: json\neach: '@'")
    assert len(json.loads(project.run("try", "spider.yaml", "--json").stdout)["records"]) == 1
    project.run("try", "spider.yaml")
    project.run("test", "spider.yaml", "--record")
    project.run("test", "spider.yaml")
