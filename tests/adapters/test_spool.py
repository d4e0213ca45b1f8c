"""The spool and the adapters work on batches of records. They must agree with taking one at a time."""

import csv
import io
import json
from collections import Counter
from contextlib import closing

from collector.adapters.csv_file import escape_formula
from collector.adapters.kinds import TEXTS, column_kinds, kind_of
from hypothesis import given, settings
from hypothesis import strategies as st
from output_parts import Rows, adapter

from collector.results import spool
from collector.results.spool import Spool, key_of
from collector.spider.definition import DatasetLayout
from collector.store.codec import to_unicode_json

KEYS = st.sampled_from(["x", "y", "1", "'x'", "\ud800", "", " ", 1, 1.0, 2, True, None, [], [1], {}])
TEXT = st.text(' =-+1a"\t\r\n,é\0', max_size=4)
VALUES = TEXT | st.sampled_from([None, True, 0, 2**53 + 1, -(2**70), 0.5, 1e22, [], ["a,b"]])


def records_of(values):
    whole = st.fixed_dictionaries({"a": values, "b": values})
    return st.lists(whole, max_size=6) | st.lists(st.dictionaries(st.sampled_from("abc"), values), max_size=6)


@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(records_of(KEYS) | records_of(st.sampled_from("xy")), st.booleans(), st.booleans()),
        max_size=5,
    ),
    st.sampled_from([(), ("a",), ("a", "b")]),
    st.sampled_from([1, 50, 10_000]),
)
def test_the_first_record_of_a_key_in_its_latest_run_stays(monkeypatch, additions, key, chunk):
    monkeypatch.setattr(spool, "CHUNK", chunk)
    monkeypatch.setattr(spool, "MANY", 3)
    kept, duplicates, run = {}, Counter(), 1
    with closing(Spool({"records": DatasetLayout(key=key)})) as spooled:
        dataset = spooled.datasets["records"]
        for records, starts_run, flushes in additions:
            run += starts_run
            spooled.add("records", list(map(to_unicode_json, records)), run)
            if flushes:
                dataset.flush()
            for record in records:
                identity = key_of(record, key) or object()
                if identity in kept and kept[identity][0] == run:
                    duplicates[run] += 1
                else:
                    kept[identity] = (run, record)
        dataset.flush()
        wanted = [record for _, record in kept.values()]
        assert json.dumps(list(dataset)) == json.dumps(wanted)
        assert list(map(json.loads, dataset.lines())) == wanted
        assert (len(dataset), +dataset.duplicates) == (len(wanted), duplicates)
        assert list(dataset.of_run(run)) == [record for its_run, record in kept.values() if its_run == run]
        assert list(dataset.filled.items()) == [
            (name, sum(record.get(name) not in (None, "", []) for record in wanted))
            for name in Rows(wanted).columns[:-1]
        ]
        for identity, (_, record) in kept.items():
            assert not isinstance(identity, bytes) or dataset.find(identity) == record


@given(records_of(VALUES) | records_of(TEXT), st.sampled_from([("csv", ","), ("tsv", "\t")]))
def test_csv_is_what_the_standard_writer_gives(tmp_path, records, format):
    def line(values):
        cells = (to_unicode_json(each) if isinstance(each, bool | list) else each for each in values)
        text = io.StringIO()
        csv.writer(text, delimiter=format[1]).writerow(
            escape_formula(each) if isinstance(each, str) else each for each in cells
        )
        return text.getvalue()[:-2] + "\n"

    rows = Rows([record | {"source_url": None} for record in records])
    adapter(format[0], path=tmp_path / "x").write([rows])
    wanted = line(rows.columns) + "".join(line(map(record.get, rows.columns)) for record in rows)
    assert (tmp_path / "x").read_bytes().decode() == wanted


@given(records_of(VALUES))
def test_a_columns_kinds_are_those_of_its_values(records):
    rows = Rows(records)
    wanted = {
        name: {kind_of(each[name]) for each in rows if each.get(name) is not None} for name in rows.columns
    }
    assert column_kinds(rows, exact=rows.columns) == wanted
    for name, kinds in column_kinds(rows, exact=()).items():
        assert (kinds - TEXTS, bool(kinds & TEXTS)) == (wanted[name] - TEXTS, bool(wanted[name] & TEXTS))


@given(st.lists(st.floats() | st.integers(-(2**80), 2**80) | st.text(), min_size=1))
def test_both_parsers_give_the_same_values(monkeypatch, values):
    lines = [to_unicode_json({"a": value}) for value in values]
    for many in (-1, len(lines)):
        monkeypatch.setattr(spool, "MANY", many)
        with closing(Spool({})) as spooled:
            spooled.add("records", lines, 1)
            spooled.flush()
            assert list(map(to_unicode_json, spooled.datasets["records"])) == lines
