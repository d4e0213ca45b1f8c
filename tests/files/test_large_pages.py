"""A large page of rows goes through files and batches, and gives what it would give if read whole."""

import gzip
import io
import os
import signal
import time
import zipfile
from dataclasses import replace

import brotli
import pytest
import xlsxwriter
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from local_site import Reply

from collector.extract import batches
from collector.extract.extractor import extract
from collector.extract.formats import row_streams
from collector.fetch.auth.secrets import Secrets
from collector.model import Request, Response, RunTimes, Visit
from collector.spider.load import load_spider

COUNT = 12_000
CSV = ("n,text\n" + "".join(f"{n},{'é' * 50}\n" for n in range(COUNT))).encode()
SPIDER = "seeds: [SITE/]\nformat: csv\nfields: {n: {column: n, type: integer}}\n"
ROWS = [{"n": n} for n in range(COUNT)]


def zipped(**members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, body in members.items():
            archive.writestr(name, body)
    return data.getvalue()


def workbook():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["n", *range(50), None, "Source: us"])
        book.worksheets()[0].write_column(0, 1, ["m", *range(50)])
    return data.getvalue()


LINES = "".join(f'{n};"a\r\nb";1.200\r\n' for n in range(3000))
TYPED = "format: csv\nfields: {a: {column: a, required: true}, c: {column: c, type: number}}\n"
CASES = {
    "late accents and decimals": (
        TYPED,
        f"Title\r\n\r\na;b;c\r\n{LINES}Müller café;x;1,5\r\n".encode("cp1252"),
    ),
    "utf-16": ("format: csv", f"a;b;c\r\n{LINES}".encode("utf-16")),
    "dropped rows": (
        TYPED + "where: \"{{ a != '7' }}\"\nmax_results: 2000",
        f"\ufeffa;b;c\n{LINES};x;1\nTotal;3;4;5\n".encode(),
    ),
    "open quote": ("format: csv", f'a;b;c\n{LINES}1;"x\n'.encode()),
    "a web page": ("format: csv", b"<html><p>No</p>"),
    "gzip": ("format: csv", gzip.compress(f"a;b;c\n{LINES}".encode())),
    "cut gzip": ("format: csv", gzip.compress(CSV)[:-20]),
    "zip": ("format: csv\nunzip: '*'", zipped(b=f"a;b;c\n{LINES}", a="x,y\n1,2\n")),
    "merge": (
        "format: csv\nfollow: {url: '/{{ a }}', merge: true, page: d}\npages: {d: {fields: {t: h1}}}",
        f"a;b;c\n{LINES}".encode(),
    ),
    "late key": ("format: jsonl\nwhere: '{{ b }}'", b'{"a": 1}\nnull\n' * 2000 + b'{"b": 2}'),
    "bad line": ("format: jsonl", b'{"a": 1}\r\n' * 2000 + b"{"),
    "workbook": ("format: xlsx", workbook()),
    "each": ("format: jsonl\neach: '[].items[]'", b'{"items": [{"a": 1}, null, {"a": 2}]}\n' * 500),
    "each in a line": ("format: jsonl\neach: item", b'{"item": {"a": 1}}\n{}\n' * 500),
    "each row": ("format: csv\neach: ''", f"a;b;c\n{LINES}".encode()),
    "links": ("format: csv\nfollow: {links: a, exclude: 7}", f"a;b;c\n{LINES}".encode()),
    "pagination": ("format: csv\npagination: {url: '/{{ n }}'}", f"a;b;c\n{LINES}".encode()),
    "no rejection": ("format: csv\nfail_if: {regex: Busy}\nretry_if: {regex: Wait}", CSV),
    "late rejection": ("format: csv\nfail_if: {regex: '^Busy.*'}", CSV + b"Busy,now\n"),
    "late retry": ("format: jsonl\nretry_if: error", b'{"a": 1}\n' * 2000 + b'{"error": "busy"}'),
    "error page": ("format: csv\nretry_if: {regex: Busy}", b"<html><p>Busy</p>"),
}


def spider_from(folder, text):
    (folder / "s.yaml").write_text(f"seeds: [http://a.test/]\n{text}\n")
    return load_spider(folder / "s.yaml")


@pytest.mark.parametrize("name", CASES)
def test_batches_give_what_the_whole_page_gives(tmp_path, monkeypatch, name):
    text, body = CASES[name]
    for module, limit, size in [
        (batches, "LARGE", 0),
        (batches, "LARGE_IF_PACKED", 0),
        (row_streams, "BATCH_BYTES", 1000),
        (row_streams, "SHEET_BATCH", 7),
    ]:
        monkeypatch.setattr(module, limit, size)
    url, taken = "http://a.test/", []
    page = (
        spider_from(tmp_path, text),
        Visit(Request(url), "start"),
        Response(url, 200, (), body, 0),
        RunTimes(""),
    )
    whole, streamed = (
        extract(*page),
        extract(*page, sink=batches.BatchSink(b"".join, taken.append, taken.clear)),
    )
    assert streamed.rows == []
    assert streamed.skipped == whole.skipped
    assert (streamed.failure, streamed.retry) == (whole.failure, whole.retry)
    assert (streamed.next and streamed.next.request) == (whole.next and whole.next.request)
    assert set(streamed.warnings) == set(whole.warnings)
    if not whole.failure or whole.failure.kind == "required":
        assert len(taken) > 1
        assert [row for batch in taken for row in batch.rows] == whole.rows
        assert [link for batch in taken for link in batch.links] == whole.links


@pytest.mark.parametrize("each", ["[-1]", "[:5]", "[] | [0]", "sort_by(@, &a)"])
def test_a_selector_that_needs_every_line_gets_them(tmp_path, monkeypatch, each):
    monkeypatch.setattr(batches, "LARGE", 0)
    url, taken = "http://a.test/", []
    spider = spider_from(tmp_path, f"format: jsonl\neach: '{each}'")
    page = spider, Visit(Request(url), "start"), Response(url, 200, (), b'{"a": 1}\n' * 9, 0), RunTimes("")
    assert extract(*page, sink=batches.BatchSink(b"".join, taken.append, taken.clear)).rows
    assert taken == []


def test_a_large_page_that_repeats_ends_its_chain(project, site):
    site.pages |= {"/?p=1": Reply(CSV), "*": Reply(CSV + b"-1,x\n")}
    project.spider(SPIDER + "pagination: {param: p}")
    project.run()
    assert project.records() == [*ROWS, *ROWS, {"n": -1}]
    assert project.report["stats"]["pagination_ended"] == {"repeated_page": 1}


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_large_page_is_cached_and_survives_a_kill(project, site, request, database):
    state = () if database == "sqlite" else ("--state", request.getfixturevalue("postgres_url"))
    stalls = Reply(CSV[:-10], headers={"Content-Length": len(CSV)})
    site.pages["/"] = [stalls, Reply(CSV, headers={"ETag": '"1"'}), Reply(status=304), Reply(CSV + b'1,"x\n')]
    project.spider(SPIDER)
    with project.start("run", "spider.yaml", *state) as process:
        deadline = time.monotonic() + 60
        while not any(project.folder.rglob("body")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    for _ in range(2):
        project.run("run", "spider.yaml", *state)
        assert project.records() == ROWS
    project.run("run", "spider.yaml", *state, exits=1)
    assert project.failures == {"/": "parse"}
    assert project.report["stats"]["records"] == 0
    project.run("run", "spider.yaml", "--offline", *state)
    assert project.report["stats"]["records"] == COUNT
    assert len(site.paths) == 4
    assert not (project.folder / "runs/spider/temporary").exists()


def test_large_bodies_are_decoded_masked_and_bounded(project, site):
    body = CSV + b"1,key-0123456789\n"
    packers = {
        "gzip": gzip.compress,
        "br": lambda data: brotli.compress(data, quality=1),
        "zstd": zstandard.compress,
    }
    for name, pack in packers.items():
        site.pages[f"/{name}"] = Reply(pack(body), headers={"Content-Encoding": name})
    site.pages["/bomb"] = Reply(gzip.compress(body * 3), headers={"Content-Encoding": "gzip"})
    project.spider("""
        seeds: [SITE/gzip, SITE/br, SITE/zstd, SITE/bomb]
        format: csv
        where: "{{ n == '1' }}"
        auth: {bearer: "{{ env.KEY }}"}
        limits: {max_body: 2MB}
    """)
    project.run(env={"KEY": "key-0123456789"}, exits=1)
    assert [row["text"] for row in project.records()] == ["é" * 50, "***"] * 3
    assert project.failures == {"/bomb": "too_large"}


@given(
    st.lists(st.sampled_from([b"abababab", b"ab", b"a", b"x"]), max_size=12).map(b"".join), st.integers(1, 12)
)
def test_a_secret_is_masked_wherever_blocks_end(tmp_path_factory, body, size):
    folder = tmp_path_factory.mktemp("masked")
    secrets = Secrets(spider_from(folder, ""))
    secrets.add("abababab")
    (folder / "body").write_bytes(body)
    response = Response("http://a.test/", 200, (), body, 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("collector.fetch.http.bodies.BLOCK", size)
        assert (
            secrets.mask_response(replace(response, content=folder / "body")).body
            == secrets.mask_response(response).body
        )
