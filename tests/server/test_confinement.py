"""Nothing that is sent over HTTP reaches outside the served folder."""

import pytest
from local_site import Reply
from served import NUMBERS, Served

from collector.errors import SpiderError
from collector.server.catalog import Catalog
from collector.server.settings import ServerSettings
from collector.server.vetting import vet_text, vet_vars

SEEDS = "seeds: http://a.example/\n"


@pytest.fixture
def catalog(project, monkeypatch):
    folder, outside = project.folder.resolve(), project.folder.parent / "outside"
    outside.mkdir()
    for place in (outside, folder):
        (place / "urls.txt").write_text("http://a.example/")
        (place / "_base.yaml").write_text("http: {headers: {X-Key: '{{ env.SHARED }}'}}")
    (outside / "private.txt").write_text("private")
    (folder / "link").symlink_to(outside)
    (folder / "linked.csv").symlink_to(outside / "private.txt")
    (folder / "other.yaml").write_text(SEEDS)
    monkeypatch.setenv("SECRET", "private")
    monkeypatch.setenv("DB", "postgresql://127.0.0.1:1/given")
    return Catalog(ServerSettings(folder, env_names=frozenset({"DB"})))


@pytest.mark.parametrize(
    "text",
    [
        "outputs: ../a.csv",
        "outputs: data/../../a.csv",
        "outputs: ~/a.csv",
        "outputs: link/a.db",
        "outputs: link/../a.db",
        "outputs: linked.csv",
        "outputs: runs/other/a.json",
        "outputs: RUNS/a.json",
        "outputs: {adapter: csv, path: other.yaml}",
        "outputs: {adapter: json, path: .git/config}",
        "outputs: \"{{ '..' }}/a.csv\"",
        "outputs: \"{{ {'path': '../a.csv'} }}\"",
        "vars: {to: ..}\noutputs: '{{ vars.to }}/a.csv'",
        "vars: {to: served}\noutputs: '../{{ vars.to }}/a.csv'",
        "outputs: s3://bucket/a.csv",
        "outputs: {adapter: csv, path: 's3://bucket/a.csv'}",
        "outputs: postgresql://127.0.0.1:1/other",
        "outputs: {adapter: postgresql, url: dbname=other}",
        "extends: ../outside/_base.yaml",
        "extends: link/_base.yaml",
        "extends: other.yaml",
        "extends: runs/.server/token",
        "http: {ca_bundle: ../outside/private.txt}",
        "seeds: {urls_from: ../outside/privat.txt}",
        "seeds: {urls_from: runs/.server/token}",
        "seeds: {rows_from: linked.csv, url: '{{ row.a }}'}",
        "seeds: {files: '../*/*.txt'}",
        "seeds: {files: '*/*.txt'}",
        "seeds: {files: 'other.*'}",
        "seeds: {url: 'http://a.example/', download: ../a/}",
        "fields: {a: {css: a, download: '{{ page.status }}.yaml'}}",
        "pages: {b: {fields: {a: {css: p, fields: {b: {css: a, download: link/}}}}}}",
        "processors: {command: [touch, a], tag: t}",
        "processors: {python: 'os:system', tag: t}",
        "auth: {bearer: '{{ env.SECRET }}'}",
        "auth: {bearer: '{{ env.COLLECTOR_TOKEN }}'}",
        "http: {rate: '{{ env.SECRET }}'}",
        "http: \"{{ {'rate': '{' ~ '{ env.SECRET }' ~ '}'} }}\"",
        "name: Other",
        "notify: {url: 'workflow://a.example/b/c?template=../a.json'}",
    ],
)
def test_a_spider_that_reaches_out_is_refused(catalog, text):
    with pytest.raises(
        SpiderError, match=r"served folder|in runs/|hidden|spider file\.|no programs|same name"
    ) as error:
        vet_text(catalog, "a", text if text.startswith("seeds") else SEEDS + text, allow_programs=False)
    assert "private" not in str(error.value) or "private" in text


@pytest.mark.parametrize(
    "text",
    [
        SEEDS + "outputs: ['data/{{ run.began[:10] }}.csv', '-', a.db]",
        SEEDS + "outputs: ['{{ env.DB }}', {adapter: streamer, url: 'http://a.example/'}]",
        SEEDS + "extends: _base.yaml\nauth: {bearer: '{{ env.SHARED }}'}",
        SEEDS + "fields: {a: {css: a, download: files/}}",
        "seeds: [{urls_from: urls.txt}, {files: '*.txt'}]",
    ],
)
def test_a_spider_within_the_folder_is_taken(catalog, text):
    assert vet_text(catalog, "a", text, allow_programs=False).name == "a"


def test_an_edit_keeps_what_the_file_on_disk_names_and_adds_nothing(catalog):
    text = "vars: {town: a}\nseeds: {urls_from: ../outside/urls.txt}\noutputs: '../out/{{ vars.town }}.csv'\n"
    catalog.path_of("a").write_text(text)
    assert vet_text(catalog, "a", f"{text}description: new", False).description == "new"
    assert vet_vars(catalog, catalog.get("a"), {"town": "b"}).vars == {"town": "b"}
    with pytest.raises(SpiderError, match="outside"):
        vet_vars(catalog, catalog.get("a"), {"town": "../b"})
    for name, edited in (
        ("copy", text),
        ("a", text.replace("urls.txt", "private.txt")),
        ("a", text.replace("'../out/{{ vars.town }}.csv'", "{adapter: csv, path: ../outside/urls.txt}")),
    ):
        with pytest.raises(SpiderError, match="outside"):
            vet_text(catalog, name, edited, False)


def test_an_edit_cannot_move_the_paths_of_a_spider_that_extends_it(catalog):
    catalog.path_of("a").write_text(SEEDS + "vars: {to: data}")
    catalog.path_of("heir").write_text("extends: a.yaml\noutputs: '{{ vars.to }}/a.csv'")
    with pytest.raises(SpiderError, match=r"heir\.yaml extends"):
        vet_text(catalog, "a", SEEDS + "vars: {to: ..}", False)


def test_nothing_leaves_the_folder_at_run_time(project):
    outside = project.folder.parent / "outside"
    outside.mkdir()
    (outside / "x.yaml").write_text(SEEDS)
    (project.folder / "linked.yaml").symlink_to(outside / "x.yaml")
    one = (NUMBERS % 1).replace("SITE", project.site.url)
    project.site.pages["/list"] = "<a href=/x.yaml></a><a href=/x.txt></a>"
    project.site.pages["/x.yaml"] = project.site.pages["/x.txt"] = Reply(
        SEEDS, headers={"Content-Type": "text/plain"}
    )
    with Served(project.folder) as server:
        server.ask("GET", "linked", 403)
        server.ask("PUT", "linked", 403, content=one)
        server.post("linked/runs", 422)

        server.ask("PUT", "a", 201, content=one + "vars: {to: out}\noutputs: '{{ vars.to }}/a.csv'")
        for place in ("../outside", str(outside), "runs", "s3://bucket", "postgresql://127.0.0.1:1"):
            server.post("a/runs", 422, vars={"to": place})
        (project.folder / "out").symlink_to(outside)
        server.post("a/runs", 422)

        later = "outputs: \"{{ '../outside/' if run.previous else '' }}b.csv\""
        server.ask("PUT", "b", 201, content=one + later)
        assert server.run("b")["ok"]
        assert "outside the served folder" in server.run("b", "interrupted")["error"]

        server.ask("PUT", "c", 201, content=one + "http: {ca_bundle: \"{{ '..' }}/outside/x\"}")
        assert "outside the served folder" in server.run("c", "interrupted")["error"]

        saving = "each: a\nfields: {file: {attr: href, download: ./}}"
        server.ask("PUT", "d", 201, content=f"seeds: {project.site.url}/list\n{saving}")
        assert server.run("d")["failure_kinds"] == {"file": 1}
    assert [path.suffix for path in project.folder.glob("x-*")] == [".txt"]
    assert [path.name for path in outside.iterdir()] == ["x.yaml"]
