import io
import json
import textwrap
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.errors import UsageError
from collector.model import Role, RunTimes
from collector.seeds import json_stream
from collector.seeds.stream import stream_seeds
from collector.spider.load import parse_spider

SITE = "https://a.example"
RUN = RunTimes("2025-01-02T03:04:05Z")


@pytest.fixture
def seed_batches(tmp_path):
    def stream(text, files=(), size=1000):
        for name, content in dict(files).items():
            content = content if isinstance(content, bytes) else content.replace("SITE", SITE).encode()
            (tmp_path / name).write_bytes(content)
        spider = parse_spider(textwrap.dedent(text).replace("SITE", SITE), tmp_path / "shop.yaml")
        return stream_seeds(spider, RUN, size)

    return stream


def visits(seed_batches):
    held = (
        extracted.links or [link for row in extracted.rows for link in row.links]
        for extracted in seed_batches
    )
    return [link.visit for links in held for link in links]


def paths(seed_batches):
    return [visit.request.url.removeprefix(SITE) for visit in visits(seed_batches)]


def test_combinations_go_first_name_slowest_with_both_ends(seed_batches):
    text = """
        seeds:
          url: SITE/{{ day }}/{{ n }}
          for: {day: {from: 2024-02-28, to: 2024-03-01, step: 2}, n: {from: 2, to: 1, step: -1}}
    """
    assert paths(seed_batches(text)) == ["/2024-02-28/2", "/2024-02-28/1", "/2024-03-01/2", "/2024-03-01/1"]


def test_seeds_that_are_left_out_are_counted(seed_batches):
    [extracted] = seed_batches("""
        seeds:
          - {url: "SITE/{{ n }}", for: {n: [1, 2, 3, null]}, where: "{{ not n == 2 }}", exclude: 3$}
          - {url: SITE/new, query: {since: "{{ run.previous }}"}}
    """)
    assert paths([extracted]) == ["/1", "/new"]
    assert extracted.skipped == {"where": 1, "filtered": 1, "null_url": 1}


def test_each_carrying_seed_has_its_own_lineage_in_every_run(seed_batches):
    text = (
        'seeds: [SITE/, {url: SITE/, for: {n: [1, 1]}, carry: {n: "{{ n }}"}}, {url: SITE/, carry: {n: 1}}]'
    )
    bare, *carrying = visits(seed_batches(text))
    assert (bare.lineage, bare.role) == ("", Role.SEED)
    assert [visit.carried for visit in carrying] == [{"n": 1}] * 3
    assert len({visit.lineage for visit in carrying} - {""}) == 3
    assert visits(seed_batches(text, size=1)) == [bare, *carrying]


def test_a_counter_is_sent_from_the_first_request(seed_batches):
    assert paths(seed_batches("seeds: SITE/\npagination: {param: offset, start: 0}")) == ["/?offset=0"]


def test_chunks_keep_order_and_never_mix_rows_with_links(seed_batches):
    text = 'seeds: [SITE/a, SITE/b, {rows_from: in.csv, url: "SITE/{{ row.id }}", carry: row}, SITE/z]'
    chunks = list(seed_batches(text, {"in.csv": "id\n1\n2\n3\n4\n"}, size=3))
    assert [(len(chunk.links), len(chunk.rows)) for chunk in chunks] == [(2, 0), (0, 3), (0, 1), (1, 0)]
    assert paths(chunks) == ["/a", "/b", "/1", "/2", "/3", "/4", "/z"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_url_lists_as_people_save_them(seed_batches, encoding, ending):
    lines = ["# shops", f" {SITE}/café ", "", f'"{SITE}/a,b"', f"{SITE}/c  # closed?", f"{SITE}/d#top"]
    [extracted] = seed_batches("seeds: {urls_from: in.txt}", {"in.txt": ending.join(lines).encode(encoding)})
    assert paths([extracted]) == ["/caf%C3%A9", "/a,b", "/c", "/d"]
    assert not extracted.warnings


def test_a_legacy_charset_is_detected_however_late_it_shows(seed_batches):
    content = ("# a comment\n" * 20_000 + f"{SITE}/café").encode("cp1252")
    assert paths(seed_batches("seeds: {urls_from: in.txt}", {"in.txt": content})) == ["/caf%C3%A9"]


def test_a_file_of_two_charsets_is_a_warning(seed_batches):
    content = f"{SITE}/Müller\n{SITE}/Straße\n".encode() + f"{SITE}/café\n".encode("cp1252")
    [extracted] = seed_batches("seeds: {urls_from: in.txt}", {"in.txt": content})
    assert "Save the file as UTF-8" in extracted.warnings[0].message
    assert extracted.warnings[0].sample == "line 1"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "SITE/a,Oak\nSITE/b,Elm\n"),
        ("in.csv", '\ufeffPages\r\n\r\nname;link;n\r\n"Oak; red";SITE/a;1\r\n;;\r\nElm, 5";"SITE/b";2\r\n'),
        ("in.csv", 'url,image\n"SITE/a",SITE/a.png\nSITE/b,SITE/b.png'),
        ("in.txt", "SITE/a\tOak\nSITE/b\tElm\n"),
        ("in.txt", "SITE/a, Oak chair\nSITE/b, Elm table\n"),
        ("in.txt", "#1|SITE/a\n#2|SITE/b\n"),
    ],
)
def test_a_sheet_of_urls_gives_its_url_column(seed_batches, name, content):
    [extracted] = seed_batches(f"seeds: {{urls_from: {name}}}", {name: content})
    assert (paths([extracted]), extracted.skipped) == (["/a", "/b"], {})
    assert ["rows_from" in warning.message for warning in extracted.warnings] == [True]


@pytest.mark.parametrize(
    ("name", "content"),
    [("in.txt", "SITE/1,2\nSITE/3,4  # far, east"), ("in.csv", '"SITE/1,2"\n"SITE/3,4"')],
)
def test_commas_in_urls_are_no_columns(seed_batches, name, content):
    [extracted] = seed_batches(f"seeds: {{urls_from: {name}}}", {name: content})
    assert (paths([extracted]), extracted.warnings) == (["/1,2", "/3,4"], [])


def test_a_bad_line_costs_only_itself_and_is_named(seed_batches):
    [extracted] = seed_batches(
        "seeds: {urls_from: in.txt}", {"in.txt": "SITE/1\n\na.example\nSITE/2\tnote\nSITE/3"}
    )
    assert (paths([extracted]), extracted.skipped) == (["/1", "/3"], {"bad_url": 2})
    assert extracted.warnings[0].sample == "line 3: a.example"
    assert "in.txt" in extracted.warnings[0].message


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "id,name\n007,Zoë\na/b,Bo\n"),
        ("in.csv", "\ufeffShops\r\n\r\n ID ;Name\r\n007;Zoë\r\n;\r\na/b;Bo\r\n"),
        ("in.txt", "id\tname\n007\tZoë\na/b\tBo\n".encode("utf-16")),
        ("in.json", '\ufeff[\n {"id": "007"},\n {"Id ": "a/b"}\n]\n'),
        ("in.json", '{"id": "007"}\n{"id": "a/b"}\n'),
        ("in.jsonl", '{"id": "007"}\r\n\r\n{"id": "a/b"}'),
    ],
)
def test_rows_as_people_save_them(seed_batches, name, content):
    text = f'seeds: {{rows_from: {name}, url: "SITE/{{{{ row.id }}}}"}}'
    assert paths(seed_batches(text, {name: content})) == ["/007", "/a%2Fb"]


def test_a_carried_row_is_held_even_without_a_url(seed_batches):
    text = 'seeds: {rows_from: in.jsonl, url: "SITE/{{ row.id }}", carry: row}\nfields: {state: h1}'
    [extracted] = seed_batches(text, {"in.jsonl": '{"id": 1}\n{"name": "Bo"}\n{oops\n'})
    assert [(row.record, len(row.links)) for row in extracted.rows] == [
        ({"id": 1, "state": None}, 1),
        ({"name": "Bo", "state": None}, 0),
    ]
    assert extracted.skipped == {"null_url": 1, "bad_row": 1}
    assert [warning.sample for warning in extracted.warnings] == ['line 2: {"name": "Bo"}', "line 3: {oops"]


def test_a_row_that_breaks_a_template_is_skipped_and_named(seed_batches):
    text = 'seeds: {rows_from: in.csv, url: "SITE/{{ row.id | int }}"}'
    [extracted] = seed_batches(text, {"in.csv": "id,n\nx,1\n02,2\n"})
    assert (paths([extracted]), extracted.skipped) == (["/2"], {"template": 1})
    assert extracted.warnings[0].sample.startswith("line 2")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.csv", "ident,name\n1,a\n", '"row.id" is not defined. Use "ident" or "name"'),
        ("in.csv", 'id,name\n1,"a\n2,b\n', "line 2 is never closed"),
        ("in.csv", b"PK\x03\x04\x14\0", "workbook"),
        ("in.json", '[{"id": 1},\n{"id": 2}\n{"id": 3}]', "Line 3 is not valid JSON"),
        ("in.json", '[{"id": 1},\n{"id": ', "Line 2 is not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(seed_batches, name, content, message):
    with pytest.raises(UsageError, match=message):
        list(seed_batches(f'seeds: {{rows_from: {name}, url: "SITE/{{{{ row.id }}}}"}}', {name: content}))


def test_a_var_that_was_left_blank_is_asked_for(seed_batches):
    with pytest.raises(UsageError, match="--var"):
        list(seed_batches('vars: {base: ""}\nseeds: "{{ vars.base }}/shop"'))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@given(st.lists(VALUES), st.integers(1, 20), st.sampled_from([None, 1]))
def test_a_json_array_reads_the_same_in_blocks_of_any_size(values, block, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "BLOCK", block)
        read = json_stream.json_values(io.StringIO(json.dumps(values, indent=indent)))
        assert [value for _, value in read] == values


@pytest.mark.parametrize(
    "seed",
    [
        "{urls_from: in.txt}",
        '{rows_from: in.json, url: "SITE/{{ row.id }}"}',
        '{url: "SITE/{{ a }}/{{ b }}", for: {a: {from: 1, to: 999999999}, b: {from: 1, to: 999999999}}}',
    ],
)
def test_the_first_seeds_come_without_reading_the_rest(seed_batches, seed):
    files = {"in.txt": "SITE/1\n" * 300_000, "in.json": json.dumps([{"id": 1}] * 500_000)}
    stream = seed_batches(f"seeds: {seed}", files, size=10)
    tracemalloc.start()
    try:
        assert len(next(stream).links) == 10
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_an_earlier_output_can_be_the_seed_file(seed_batches):
    text = 'seeds: {rows_from: in.csv, url: "{{ row.source_url }}", carry: row}'
    [extracted] = seed_batches(text, {"in.csv": "name,source_url\nOak,SITE/oak\n"})
    assert (paths([extracted]), extracted.rows[0].record) == (
        ["/oak"],
        {"name": "Oak", "source_url_2": f"{SITE}/oak"},
    )


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("id,name\n", "has no seeds"),
        ("id,name\n1,Oak\n2,Elm, red\n3,Ash\n", "more or fewer cells"),
        ("Trees\nid,name\n1,Oak\n2,Elm\n", "taken for a title"),
    ],
)
def test_what_is_odd_about_a_sheet_is_a_warning(seed_batches, content, says):
    [extracted] = seed_batches('seeds: {rows_from: in.csv, url: "SITE/{{ row.id }}"}', {"in.csv": content})
    [warning] = extracted.warnings
    assert says in warning.message


@pytest.mark.parametrize(
    ("content", "seeds", "warning"),
    [
        ("sku,price\nA1,5\nB2,7\nTotal,12\n", ["/A1", "/B2", "/Total"], "a total"),
        ("sku,weight,price\n,(kg),(EUR)\nA1,5,2\nB2,7,3\n", ["/", "/A1", "/B2"], "units"),
        ("Details,,Values,\nsku,name,price,added\nA1,Oak,5,2024-03-04\n", ["/A1"], "title"),
    ],
)
def test_rows_that_may_be_no_data_are_named(seed_batches, content, seeds, warning):
    [extracted] = seed_batches('seeds: {rows_from: in.csv, url: "SITE/{{ row.sku }}"}', {"in.csv": content})
    assert paths([extracted]) == seeds
    assert [warning in each.message for each in extracted.warnings] == [True]


@pytest.mark.parametrize(
    ("name", "warnings"), [("Café noir", 0), ("Cafe\u0301", 1), ("a\xa0b", 1), ("a\u200bb", 1)]
)
def test_what_cannot_be_seen_in_a_cell_is_warned_of(seed_batches, name, warnings):
    [extracted] = seed_batches(
        'seeds: {rows_from: in.csv, url: "SITE/{{ row.q }}"}', {"in.csv": f"q\n{name}\n"}
    )
    assert (len(extracted.links), len(extracted.warnings)) == (1, warnings)


def test_a_space_round_a_json_value_is_warned_of(seed_batches):
    [extracted] = seed_batches(
        'seeds: {rows_from: in.json, url: "SITE/{{ row.q }}"}', {"in.json": '[{"q": "a "}]'}
    )
    assert "stray space" in extracted.warnings[0].message
