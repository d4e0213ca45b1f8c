"""Downloads, through the real command."""

import gzip
import os
import signal
import socket
import threading
import time
from hashlib import sha256

import trio
from local_site import Reply, redirect
from project import Project

from collector.crawl.files import transfer
from collector.model import Request, Response
from collector.store.results.downloads import decode_file, encode_file
from collector.store.work import SavedFile

SPIDER = """
    seeds: [SITE/]
    each: li
    fields: {name: b, file: {css: a, download: "out/{{ name }}.pdf"}}
"""
BIG = bytes(range(256)) * 1000


def listing(**links):
    return "".join(f"<li><b>{name}</b><a href='{url}'>.</a>" for name, url in links.items())


def file(body):
    """Answers conditional and range requests."""
    tag = f'"{sha256(body).hexdigest()[:8]}"'

    def answer(seen):
        if seen.headers["If-None-Match"] == tag:
            return Reply(status=304)
        if seen.headers["If-Range"] != tag:
            return Reply(body, headers={"ETag": tag})
        start = int(seen.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        part = f"bytes {start}-{len(body) - 1}/{len(body)}"
        return Reply(body[start:], 206, {"ETag": tag, "Content-Range": part})

    answer.half = Reply(body[: len(body) // 2], headers={"ETag": tag, "Content-Length": len(body)})
    head = f"HTTP/1.1 200 OK\r\nETag: {tag}\r\nContent-Length: {len(body)}\r\n\r\n"
    answer.cut = Reply(head.encode() + answer.half.body, raw=True)
    return answer


def saved(project):
    return {path.name: path.read_bytes() for path in (project.folder / "out").glob("*")}


def leftovers(project):
    return [path.name for path in (project.folder / "runs/spider").iterdir() if path.is_dir()]


def test_a_file_is_saved_once_and_then_only_checked(project, site, other_site, state):
    site.pages |= {"/": listing(a="/a", b="/gone", c="/moved", d="mailto:x@a.test"), "/a": file(b"A")}
    site.pages["/moved"], other_site.pages["/c"] = redirect(f"{other_site.url}/c"), file(b"C")
    project.spider(SPIDER + "    scope: {private: true}\n    limits: {max_depth: 0}")
    project.run("run", "spider.yaml", *state, exits=1)
    assert [row["file"] for row in project.records()] == ["out/a.pdf", None, "out/c.pdf", None]
    assert project.failures == {"/gone": "http_status"}
    assert project.report["stats"]["held_records"] == 0

    site.pages["/gone"] = file(b"B")
    project.run("replay", "spider.yaml", *state)
    assert saved(project) == {"a.pdf": b"A", "b.pdf": b"B", "c.pdf": b"C"}

    site.log.clear()
    project.run("run", "spider.yaml", "--reuse", *state)
    (project.folder / "out/b.pdf").unlink()
    project.run("run", "spider.yaml", "--offline", *state, exits=1)
    assert project.failures == {"/gone": "not_cached"}
    assert site.paths == []

    project.run("run", "spider.yaml", *state)
    conditional = {seen.path for seen in site.log + other_site.log if seen.headers["If-None-Match"]}
    assert conditional == {"/a", "/c"}
    assert len(saved(project)) == 3
    assert leftovers(project) == []


def test_a_killed_download_goes_on_where_it_was(project, site, state):
    site.pages |= {"/": listing(a="/a"), "/a": [file(BIG).half, file(BIG)]}
    project.spider(SPIDER)
    with project.start("run", "spider.yaml", *state) as process:
        deadline = time.monotonic() + 60
        while not any(path.stat().st_size == len(BIG) // 2 for path in project.folder.rglob("body")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    assert saved(project) == {}
    project.run("run", "spider.yaml", *state)
    assert site.log[-1].headers["Range"] == f"bytes={len(BIG) // 2 - 1}-"
    assert saved(project) == {"a.pdf": BIG}
    assert leftovers(project) == []


def test_two_versions_are_never_joined(project, site):
    other = BIG[::-1]
    part = {"ETag": '"new"', "Content-Range": f"bytes {len(BIG) // 2 - 1}-{len(BIG) - 1}/{len(BIG)}"}
    site.pages |= {
        "/": listing(a="/a", b="/b", c="/c"),
        "/a": [file(BIG).cut, file(other)],
        "/b": [file(BIG).cut, Reply(other[len(BIG) // 2 - 1 :], 206, part), file(other)],
        "/c": [file(BIG).cut, Reply(status=416), file(other)],
    }
    project.spider(SPIDER)
    project.run()
    assert saved(project) == {"a.pdf": other, "b.pdf": other, "c.pdf": other}


def test_what_is_not_the_file_costs_no_good_one(project, site):
    names = {name: f"/{name}" for name in "abcd"}
    site.pages |= {"/": listing(**names), "*": file(b"good")}
    project.spider(SPIDER + "    limits: {max_download: 1KB}")
    project.run()
    (project.folder / "out/c.pdf").write_bytes(b"mine")
    site.pages |= {"/a": "<!DOCTYPE html><p>Are you human?", "/b": "", "/d": Reply(BIG)}
    project.run(exits=1)
    assert project.failures == {"/a": "parse", "/b": "file", "/c": "file", "/d": "too_large"}
    assert saved(project) == {"a.pdf": b"good", "b.pdf": b"good", "c.pdf": b"mine", "d.pdf": b"good"}
    assert leftovers(project) == []


def test_a_new_version_waits_for_a_good_run(project, site, state):
    site.pages |= {"/": listing(**{name: f"/{name}" for name in "abcdef"}), "*": file(b"old")}
    project.spider(SPIDER + "    expect: {max_drop: 0.5}")
    project.run("run", "spider.yaml", *state)
    site.pages |= {"/": listing(a="/a"), "*": file(b"new")}
    project.run("run", "spider.yaml", *state, exits=1)
    assert project.report["withheld"]
    assert saved(project)["a.pdf"] == b"old"
    project.run("publish", "spider.yaml", *state)
    assert saved(project)["a.pdf"] == b"new"
    site.pages["*"] = file(b"newer")
    project.run("run", "spider.yaml", *state)
    assert saved(project)["a.pdf"] == b"newer"
    assert leftovers(project) == []


def test_a_path_belongs_to_the_first_url_however_slow(project, site):
    site.pages |= {
        "/": listing(a="/1") + listing(a="/2") + listing(a="/1"),
        "/1": Reply("1", delay=0.3),
        "/2": "2",
    }
    project.spider(SPIDER)
    project.run(exits=1)
    assert [row["file"] for row in project.records()] == ["out/a.pdf", None, "out/a.pdf"]
    assert project.failures == {"/2": "file"}
    assert site.paths == ["/", "/1"]
    site.pages["/"] = listing(a="/2")
    project.run(exits=1)
    assert project.failures == {"/2": "file"}
    assert saved(project) == {"a.pdf": b"1"}


def test_robots_and_the_address_guard_hold(project, site, other_site):
    site.pages |= {
        "/": listing(a="/a", b=f"{other_site.url}/b"),
        "/robots.txt": "User-agent: *\nDisallow: /a",
    }
    project.spider(SPIDER)
    assert "robots.txt disallows it" in project.run(exits=1).stderr
    assert project.failures == {f"{other_site.url}/b": "blocked_address"}
    assert other_site.log == []
    assert [row["file"] for row in project.records()] == [None, None]
    assert site.paths == ["/"]


def test_merged_and_nested_values_are_null_where_their_file_failed(project, site):
    site.pages |= {"/": "<li><img src=/1.png><img src=/2.png><a href=/d>.</a>", "/d": "<h1>D</h1>"}
    site.pages["/2.png"] = Reply(gzip.compress(b"two"), headers={"Content-Encoding": "gzip"})
    project.spider("""
        seeds: [SITE/]
        each: li
        fields:
          photos:
            css: img
            all: true
            fields: {src: {attr: src}, file: {attr: src, download: "out/x{{ src }}"}}
        follow: {links: a, page: detail, merge: true}
        pages: {detail: {fields: {title: h1}}}
    """)
    project.run(exits=1)
    photos = [{"src": "/1.png", "file": None}, {"src": "/2.png", "file": "out/x_2.png"}]
    assert project.records() == [{"photos": photos, "title": "D"}]
    assert saved(project) == {"x_2.png": b"two"}


def test_seeds_are_downloaded_behind_a_login(project, site):
    def private(seen):
        return Reply(seen.path) if seen.headers["Cookie"] == "in=1" else redirect("/login")

    def login(seen):
        form = "<form method=post><input type=password name=p></form>"
        return Reply("<b>Hello</b>", headers={"Set-Cookie": "in=1"}) if seen.method == "POST" else form

    site.pages |= {"/login": login, "/1": private, "/2": private}
    project.spider("""
        login: {url: SITE/login, form: {p: a-password}, success: b}
        seeds: {url: "SITE/{{ n }}", for: {n: [1, 2, 3]}, carry: {n: "{{ n }}"}, download: "out/{{ n }}.txt"}
    """)
    project.run(exits=1)
    assert project.records() == [
        {"n": 1, "file": "out/1.txt"},
        {"n": 2, "file": "out/2.txt"},
        {"n": 3, "file": None},
    ]
    assert saved(project) == {"1.txt": b"/1", "2.txt": b"/2"}
    assert "only downloads files" in project.run("try", "spider.yaml", exits=2).stderr


def test_try_and_test_write_no_file(project, site):
    site.pages |= {"/": listing(a="/a"), "/a": "A"}
    project.spider(SPIDER)
    assert "out/a.pdf" in project.run("try", "spider.yaml", "--json").stdout
    project.run("test", "spider.yaml", "--record")
    project.run("test", "spider.yaml")
    assert set(site.paths) == {"/"}
    assert not (project.folder / "out").exists()


def test_the_timeout_is_the_longest_silence(project, site):
    def drip():
        with server.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 30\r\n\r\n")
            for _ in range(30):
                time.sleep(0.1)
                client.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drip, daemon=True).start()
        site.pages |= {
            "/": listing(a=f"http://127.0.0.1:{server.getsockname()[1]}/a", b="/b"),
            "/b": file(BIG).half,
        }
        project.spider(SPIDER + "    http: {rate: 0, timeout: 2, retries: 0, robots: ignore}")
        project.run(exits=1)
    assert project.failures == {"/b": "timeout"}
    assert saved(project) == {"a.pdf": b"x" * 30}


def test_a_worker_saves_files_in_its_own_folder(project, site, postgres_url, tmp_path_factory):
    names = [f"f{number}" for number in range(20)]
    site.pages |= {"/": listing(**{name: f"/{name}" for name in names}), "*": lambda seen: seen.path}
    worker = Project(tmp_path_factory.mktemp("worker"), site)
    for each in (project, worker):
        each.spider(SPIDER + "    http: {rate: 10}")
    with worker.start("worker", "spider.yaml", "--state", postgres_url, "--wait", "60") as process:
        process.stderr.readline()
        project.run("run", "spider.yaml", "--state", postgres_url)
        process.communicate(timeout=60)
    assert saved(project) | saved(worker) == {f"{name}.pdf": f"/{name}".encode() for name in names}
    assert not list(worker.folder.rglob("temporary"))


def test_a_long_download_says_how_far_it_has_got(tmp_path, monkeypatch):
    said, chunks, url = [], [bytes(2**20), bytes(2**19), b""], "http://a.test/a"
    monkeypatch.setattr(transfer, "PROGRESS_EVERY", -1)
    monkeypatch.setattr(transfer.logs, "say", said.append)

    async def read():
        return chunks.pop(0)

    head = Response(url, 200, (("Content-Length", str(3 * 2**19)),), b"", 0)
    trio.run(transfer.Transfer(tmp_path, "out/a.zip", Request(url), 2**30, None).receive, head, [], read)
    assert said == [f"Downloading out/a.zip: {size} MB of 1.5 MB" for size in (1.0, 1.5)]


def test_a_saved_file_keeps_its_stored_shape():
    text = '["source","http://a.test/a","00ff",3,4,"tag",null,5.0]'
    version = SavedFile("source", "http://a.test/a", "00ff", 3, 4, "tag", None, 5.0)
    assert (encode_file(version), decode_file(text)) == (text, version)
