import pytest

from collector.errors import SpiderError
from collector.spider.load import load_spider

SEED = "seeds: [http://127.0.0.1/]\n"


@pytest.fixture
def load(tmp_path):
    def load(own, options=None, **files):
        for name, text in {"own": own, **files}.items():
            path = tmp_path / f"{name.replace('__', '/')}.yaml"
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        return load_spider(tmp_path / "own.yaml", run_jsonschema=True, **options or {})

    return load


def test_mappings_merge_lists_are_replaced_and_null_removes(load, tmp_path):
    spider = load(
        "extends: mid.yaml\nfields: {b: null, c: i}\noutputs: [own.csv]\nlimits: ~\nvars: {new: null}\n",
        mid="extends: base.yaml\nhttp: {headers: {B: '2'}}\n",
        base=f"name: base\n{SEED}fields: {{a: h1, b: p}}\nhttp: {{rate: 7, headers: {{A: '1'}}}}\n"
        "outputs: [a.csv, b.csv]\nlimits: {max_pages: 3}\nvars: {old: 1}\n",
    )
    assert (spider.name, spider.http.rate, list(spider.http.headers)) == ("own", 7, ["A", "B"])
    assert list(spider.pages["start"].fields) == ["a", "c"]
    assert [output.source for output in spider.outputs] == ["own.csv"]
    assert (spider.limits.max_pages, spider.vars) == (None, {"old": 1, "new": None})
    assert spider.bases == (tmp_path / "mid.yaml", tmp_path / "base.yaml")


def test_the_fingerprint_is_the_merged_spiders(load):
    whole = load(f"{SEED}fields: {{a: h1}}\n").fingerprint
    own = f"extends: base.yaml\n{SEED}notify: http://127.0.0.1/hook\n"
    assert load(own, base="fields: {a: h1}\n").fingerprint == whole
    assert load(own, base="fields: {a: h2}\n").fingerprint != whole


def test_input_paths_are_relative_to_the_file_that_holds_them(load, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/urls.txt").write_text("http://127.0.0.1/\n")
    spider = load(
        "extends: shared/base.yaml\nhttp: {rate: 1}\n",
        shared__base="seeds: [{urls_from: urls.txt}, {files: '*.txt'}]\nhttp: {ca_bundle: ca.pem}\n"
        "processors: [{python: 'a:b'}]\n",
    )
    folders = {spider.seeds[0].urls_from.parent, spider.seeds[1].files[0], spider.http.ca_folder}
    assert folders | {spider.processors[0].folder} == {tmp_path / "shared"}


@pytest.mark.parametrize(
    ("own", "base", "expected"),
    [
        ("extends: base.yaml", "\nhttp: {raet: 1}", r'base.yaml:2:8: unknown key "raet"'),
        ("extends: base.yaml\nhttp: {rate: x}", "http: {rate: 1}", r"own.yaml:2:14: "),
        (
            "extends: base.yaml",
            "extends: own.yaml",
            "base.yaml:1:10: .*own.yaml extends base.yaml extends own",
        ),
        ("extends: bsae.yaml", "", r'own.yaml:1:10: "extends" cannot read .*Did you mean .*base.yaml'),
        ("extends: [base.yaml]", "", "is not a path"),
        ("extends: base.yaml", "[1]", "base.yaml:1:1: this is not a mapping"),
        ("extends: ../x.yaml", "", "outside the folder"),
        ("extends: base.yaml\nfields:\n  a: #id", "fields: {a: h1}", "as a comment"),
    ],
)
def test_a_mistake_names_its_own_file_and_line(load, tmp_path, own, base, expected):
    with pytest.raises(SpiderError, match=expected):
        load(f"{own}\n{SEED}", {"within": tmp_path}, base=base)


def test_check_takes_a_folder(project):
    (project.folder / "_base.yaml").write_text("fields: {t: h1}\n")
    for name in "ab":
        project.spider("extends: _base.yaml\nseeds: [SITE/]", f"{name}.yaml")
    assert project.run("check", ".").stderr.splitlines() == ["a.yaml is valid.", "b.yaml is valid."]
    project.spider("seeds: [SITE/]\nfeilds: {}", "a.yaml")
    project.spider("name: b\nseeds: [SITE/]", "c.yaml")
    said = project.run("check", ".", exits=2).stderr
    assert "a.yaml:2:1:" in said
    assert "b.yaml is valid." in said
    assert "is also b.yaml's" in said
    assert "2 of 3 spiders cannot run: a.yaml, c.yaml." in said
