"""Seeds that are local files or rows of a workbook, through the real command."""

import json

import pytest
from local_site import Reply, redirect
from workbooks import xlsx, zipped

from collector.demo.documents import make_pdf
from collector.fetch.local import FileFetcher
from collector.model import Attempt, Request, Role, Visit
from collector.processors.messages import with_port
from collector.spider.load import parse_spider
from collector.store.runs.run import seed_files_digest


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_files_are_pages_in_name_order_and_are_read_afresh(project):
    names = ["saved/a #1%.html", "saved/b.html", "saved/in/c.html"]
    save(project.folder, {name: f"<h1>{name}</h1>" for name in [*names, "saved/~$b.html", "saved/d.txt"]})
    save(project.folder, {"saved/z.html": "x" * 2000})
    project.spider("""
        seeds: {files: "saved/**/*.html", carry: {path: "{{ row.path }}"}}
        fields: {title: h1}
        revisit: never
        limits: {max_body: 1kB}
        http: {rate: 0.001}
    """)
    project.run(exits=1)
    assert project.json("runs/spider/records.json") == [
        {"path": name, "title": name, "source_url": (project.folder / name).as_uri()} for name in names
    ]
    assert list(project.failures.values()) == ["too_large"]
    save(project.folder, {"saved/b.html": "<h1>New</h1>", "saved/z.html": "<h1>Z</h1>"})
    project.run("run", "spider.yaml", "--offline")
    assert [record["title"] for record in project.records()] == [names[0], "New", names[2], "Z"]


def test_nothing_leads_from_a_page_to_a_local_file(project, site):
    private = (project.folder / "private.html").as_uri()
    links = f'<a href="../private.html"></a><a href="{private}"></a><a href="{site.url}/moved"></a>'
    refresh = f'<meta http-equiv=refresh content="0;url={private}">'
    page = f'<h1>Saved</h1><b>{private}</b>{links}<form action="{private}"></form>'
    save(project.folder, {"saved/a.html": page, "private.html": "<h1>Private</h1>", "list.txt": private})
    site.pages["/moved"], site.pages["/refresh"] = redirect(private), refresh
    site.pages["/map.xml"] = Reply(f"<urlset><url><loc>{private}</loc></url></urlset>")
    project.spider("""
        seeds: [{files: saved/*}, {urls_from: list.txt}, {sitemap: SITE/map.xml}, SITE/refresh]
        scope: {domains: "*"}
        fields: {title: h1, target: b}
        follow: [{links: a}, {url: "{{ target }}"}, {submit: form}]
        pagination: {next: a}
    """)
    project.run(exits=1)
    assert [record["title"] for record in project.records()] == ["Saved"]
    assert "/moved" in site.paths
    assert not [url for url in project.failures if url.startswith("file:")]


async def test_the_fetcher_reads_only_what_a_seed_names(tmp_path):
    save(tmp_path, {"a.html": "A", "b.txt": "B"})
    fetcher = FileFetcher(parse_spider("seeds: {files: '*.html'}", tmp_path / "spider.yaml"))

    async def send(name, role=Role.SEED, hops=0):
        request = Request((tmp_path / name).as_uri())
        return await fetcher.send_for(Attempt(Visit(request, "start", role), request, hops))

    assert (await send("a.html")).body == b"A"
    refused = [await send("b.txt"), await send("a.html", Role.PAGE), await send("a.html", hops=1)]
    (tmp_path / "a.html").unlink()
    assert [answer.kind for answer in (*refused, await send("a.html"))] == ["file"] * 4


def test_a_processor_is_told_a_files_own_url():
    assert with_port("file:///saved/a.html") == "file:///saved/a.html"


def test_another_set_of_files_is_a_changed_seed_file(tmp_path):
    save(tmp_path, {"a.html": "A"})
    spider = parse_spider("seeds: {files: '*.html'}", tmp_path / "spider.yaml")
    before = seed_files_digest(spider)
    save(tmp_path, {"a.html": "Changed"})
    assert seed_files_digest(spider) == before
    save(tmp_path, {"b.html": "B"})
    assert seed_files_digest(spider) != before


@pytest.mark.parametrize(
    ("spider", "says"),
    [
        ("seeds: {files: lost/*}", 'no file matches "lost/*"'),
        ("seeds: {files: in}", '"in/*"'),
        ("seeds: {files: in/*, query: {a: b}}", "no effect"),
        ("seeds: in/a.xlsx", 'write "files"'),
        ("seeds: {files: in/*}\nformat: xlsx\noutputs: in/a.xlsx", "would overwrite"),
        ("seeds: {rows_from: in/a.xlsx, sheet: June, url: SITE}", "Its sheets: May"),
        ("seeds: {urls_from: in/a.xlsx}", "rows_from"),
    ],
)
def test_a_mistake_is_refused_before_the_run(project, spider, says):
    save(project.folder, {"in/a.xlsx": xlsx(May=[["n"], [1]])})
    project.spider(spider)
    assert says in project.run(exits=2).stderr


def test_a_workbooks_rows_are_seeds(project, site):
    rows = [["Orders"], [], ["Code", "Units"], ["007", 2], [42, 3], ["Total", 5]]
    save(project.folder, {"in.xlsx": xlsx(Cover=[["Hello"]], Orders=rows)})
    site.pages["*"] = lambda seen: f"<h1>{seen.path}</h1>"
    project.spider(
        "seeds: {rows_from: in.xlsx, sheet: 2, url: 'SITE/{{ row.code }}', carry: row}\nfields: {t: h1}"
    )
    assert "in.xlsx, row 6: Total, 5" in project.run().stderr
    assert project.records() == [
        {"Code": "007", "Units": 2, "t": "/007"},
        {"Code": 42, "Units": 3, "t": "/42"},
    ]


def test_try_and_test_read_documents(project, site):
    save(project.folder, {"a.pdf": make_pdf(["Hello"])})
    site.pages["/b.zip"] = Reply(zipped({"b.xlsx": xlsx([["n"], [1]])}))
    text = """
        seeds: [{files: a.pdf}, {url: SITE/b.zip, page: book}]
        format: pdf
        fields: {text: ""}
        pages: {book: {format: xlsx, unzip: "*", fields: {n: n, lost: {column: n, regex: x}}}}
    """
    project.spider(text)
    assert json.loads(project.run("try", "spider.yaml", "--json").stdout)["records"][0]["text"] == "Hello"
    tried = project.run("try", "spider.yaml", "--page", "book", "--json")
    assert json.loads(tried.stdout)["records"][0]["n"] == 1
    assert "lost" in tried.stderr
    assert "search for near misses failed" not in tried.stderr
    project.run("test", "spider.yaml", "--record")
    assert len(project.json("spider.samples.json")["samples"]) == 2
    project.run("test", "spider.yaml")
    project.spider(text.replace("regex: x", "regex: '1'"))
    project.run("test", "spider.yaml", exits=1)
