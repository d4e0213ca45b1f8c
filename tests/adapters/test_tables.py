"""One suite over both databases, then what is peculiar to each."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from collector.adapters.names import NameRules
from hypothesis import given
from hypothesis import strategies as st
from output_parts import Rows, adapter
from postgres_server import PASSWORD

from collector.errors import OutputError, UsageError

KEY = ("id",)


class Database:
    def __init__(self, name, connect, **options):
        self.name, self.connect, self.options = name, connect, options

    def write(self, *datasets, **options):
        names = tuple(dataset.name for dataset in datasets)
        return adapter(self.name, names, **self.options, **options).write(datasets)

    def __call__(self, sql):
        with closing(self.connect()) as connection:
            cursor = connection.execute(sql)
            return [list(row) for row in cursor.fetchall()] if cursor.description else None


@pytest.fixture
def lite(tmp_path):
    path = tmp_path / "x.db"
    return Database("sqlite", lambda: sqlite3.connect(path, isolation_level=None), path=path)


@pytest.fixture
def pg(postgres_url):
    import psycopg

    return Database("postgresql", lambda: psycopg.connect(postgres_url, autocommit=True), url=postgres_url)


@pytest.fixture(params=["lite", "pg"])
def db(request):
    return request.getfixturevalue(request.param)


def test_rows_without_a_key_are_replaced_and_other_tables_left(db):
    db("create table mine as select 1 as n")
    db.write(Rows([{"a": 1}, {"a": 1}]), Rows([{"b": 1}], "more"))
    db.write(Rows([{"a": 2}, {"a": 2}]), Rows([], "more"), dataset="records")
    assert db("select a from records") == [[2], [2]]
    assert db("select b from more") == db("select n from mine") == [[1]]


def test_a_key_upserts_and_new_columns_are_added(db):
    db.write(Rows([{"id": 1, "v": "old", "gone": "x"}, {"id": 2, "v": "two"}], key=KEY))
    for _ in range(2):
        db.write(Rows([{"id": 3, "v": "three"}, {"id": 1, "v": None, "w": 1.5}], key=KEY))
    assert db("select id, v, gone, w from records order by id") == [
        [1, None, "x", 1.5],
        [2, "two", None, None],
        [3, "three", None, None],
    ]


def test_a_table_from_before_the_key_is_upserted(db):
    db.write(Rows([{"id": 1, "v": "a"}, {"id": 1, "v": "b"}, {"id": 2, "v": "c"}, {"id": 2, "v": "d"}]))
    db.write(Rows([{"id": 1, "v": "new"}], key=KEY))
    assert db("select id, v from records order by id, v") == [[1, "new"], [2, "c"], [2, "d"]]


def test_the_key_may_change(db):
    db.write(Rows([{"id": 1, "size": "S"}], key=KEY))
    db.write(Rows([{"id": 1, "size": "S"}, {"id": 1, "size": "M"}], key=("id", "size")))
    assert db("select size from records order by 1") == [["M"], ["S"]]


def test_a_users_table_keeps_its_own_columns(db):
    db("create table records (id varchar(9) primary key, note text, day date)")
    db("insert into records values ('1', 'mine', null)")
    db.write(Rows([{"id": "1", "day": "2025-01-02"}, {"id": "2"}], key=KEY))
    assert db("select id, note, cast(day as text) from records order by id") == [
        ["1", "mine", "2025-01-02"],
        ["2", None, None],
    ]


def test_null_keys_neither_collapse_nor_double(db):
    def run(*rows):
        db.write(Rows([{"id": None, "v": v, "source_url": page} for v, page in rows], key=KEY))
        return "".join(v for [v] in db("select v from records order by v"))

    assert run("a1", "a1", "b2") == run("a1", "a1", "b2") == "aab"
    assert run("c1") == "bc"  # page 1 has changed
    assert run("b3") == "bc"  # b has moved


def test_values_are_stored_unchanged(db):
    record = {"zip": "007", "n": -(2**63), "big": 2**63, "f": 0.1, "ok": True, "s": "a\0b\ud800'); --\\N\t"}
    db.write(Rows([{**record, "list": [{"é": "\0"}]}]))
    [[*plain, nested]] = db("select zip, n, big, f, ok, s, cast(list as text) from records")
    assert plain == ["007", -(2**63), str(2**63), 0.1, True, "a\\u0000b\\ud800'); --\\N\t"]
    assert list(json.loads(nested)[0]) == ["é"]


@pytest.mark.parametrize(
    ("first", "second"),
    [(1, "007"), (1, 2**70), (1, 2.5), (2**62 + 1, 0.5), (0.5, 2**62 + 1), ("007", 7), (1, [1])],
)
def test_a_later_run_widens_a_column_and_changes_no_value(db, first, second):
    db.write(Rows([{"id": 1, "v": first}], key=KEY))
    db.write(Rows([{"id": 2, "v": second}], key=KEY))
    assert [str(v) for [v] in db("select v from records order by id")] in (
        [str(first), str(second)],
        [str(float(first)), str(second)] if first == 1 else None,
    )


def test_a_key_that_changes_type_still_matches(db):
    for value in (7, "7", 7):
        db.write(Rows([{"id": value}], key=KEY))
    assert db("select id from records") == [["7"]]


def test_a_column_gets_its_type_from_its_first_values(db):
    db.write(Rows([{"id": 1, "v": None}], key=KEY))
    db.write(Rows([{"id": 2, "v": 5}], key=KEY))
    db.write(Rows([{"id": 3, "v": None}], key=KEY))
    assert db("select v from records order by id") == [[None], [5], [None]]


def test_odd_names_each_get_a_column(db):
    names = [
        "Name",
        "name",
        "",
        'a"b',
        "[x]",
        "%s",
        "?",
        "select",
        "xmin",
        "_rowid_",
        "é" * 40,
        "é" * 41,
        "\0",
    ]
    rows = Rows([{"id": 1} | {name: n for n, name in enumerate(names)}], 'my "data"', KEY)
    db.write(rows)
    db.write(rows)
    assert db('select * from "my ""data"""')[0][1:-1] == list(range(len(names)))


def test_a_failure_changes_no_table(db):
    db.write(Rows([{"a": 1}]))
    db("create table more (b text not null)")
    with pytest.raises(OutputError, match="Nothing was changed"):
        db.write(Rows([{"a": 2}]), Rows([{"b": None}], "more"))
    assert db("select a from records") == [[1]]


def test_sqlite_keeps_views_triggers_and_indexes_when_it_widens(lite):
    lite.write(Rows([{"id": 1, "v": 1}], key=KEY))
    lite("alter table records add column loose")
    lite("update records set loose = 5")
    lite("create view seen as select v, loose from records")
    lite("create index mine on records (v)")
    lite("create trigger noted after insert on records begin select 1; end")
    lite.write(Rows([{"id": 2, "v": "007"}], key=KEY))
    assert lite("select * from seen order by v") == [[1, 5], ["007", None]]
    assert lite("select count(*) from sqlite_master where name in ('mine', 'noted')") == [[2]]


def test_sqlite_remembers_which_column_a_clashing_name_had(lite):
    lite.write(Rows([{"id": 1, "Name": "upper", "name": "lower"}], key=KEY))
    lite.write(Rows([{"id": 1, "name": "new"}], key=KEY))
    assert lite("select Name, name_2 from records") == [["upper", "new"]]


@given(st.lists(st.sampled_from(["a", "A", "a_2", "A_2", "a_3", "", "unnamed"]), unique=True))
def test_a_field_keeps_its_column_from_run_to_run(fields):
    rules = NameRules(ignores_case=True)
    first = rules.assign(fields)
    assert len({column.lower() for column in first.values()}) == len(fields)
    assert rules.assign(fields, list(first.values())) == first


def test_sqlite_leaves_a_file_that_is_no_database(lite, tmp_path):
    (tmp_path / "x.db").write_text("notes")
    with pytest.raises(OutputError, match=r"x\.db.*left as it is"):
        lite.write(Rows([{"a": 1}]))
    assert (tmp_path / "x.db").read_text() == "notes"


def test_postgres_types_and_long_keys(pg):
    rows = Rows([{"id": "".join(map(str, range(5000))), "n": 1, "ok": False, "o": {"a": [1]}}], key=KEY)
    assert PASSWORD not in str(pg.write(rows) + pg.write(rows))
    assert pg("select pg_typeof(n)::text, ok, o from records") == [["bigint", False, {"a": [1]}]]


def test_postgres_errors_hold_no_password(postgres_url):
    with pytest.raises(OutputError, match=r"127\.0\.0\.1.*authentication failed") as raised:
        adapter("postgresql", url=postgres_url.replace(PASSWORD, "hunter2")).write([])
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("password", ["hun@ter", "hun/ter", "hun%ter", "hun ter%"])
def test_a_password_that_breaks_the_url_is_not_shown(password):
    with pytest.raises(UsageError, match="percent-encoded") as raised:
        adapter("postgresql", url=f"postgresql://me:{password}@127.0.0.1/db")
    assert "hun" not in str(raised.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(UsageError, match="postgres extra"):
        adapter("postgresql", url="postgresql://127.0.0.1/db")


@pytest.mark.parametrize("blank", ["", " ", "\t\xa0\u3000", []])
def test_blank_keys_neither_collapse_nor_double(db, blank):
    for _ in range(3):
        db.write(Rows([{"id": blank, "v": "a"}, {"id": blank, "v": "b"}, {"id": "x", "v": "c"}], key=KEY))
        assert db("select v from records order by v") == [["a"], ["b"], ["c"]]
    db.write(Rows([{"id": blank, "v": "d", "source_url": "another page"}], key=KEY))
    assert db("select v from records order by v") == [["a"], ["b"], ["c"], ["d"]]


def test_a_deeply_nested_value_is_stored_whole(db):
    text = '{"a": ' * 600 + r'"\\u0000"' + "}" * 600
    db.write(Rows([{"v": json.loads(text)}]))
    assert db("select cast(v as text) from records") == [[text]]


@pytest.mark.parametrize(
    "tables",
    [
        "partition by list (shop); create table a partition of records default;"
        "create table b partition of records for values in ('b')",
        "; create table a () inherits (records); create table b () inherits (records)",
    ],
)
def test_postgres_deletes_no_row_of_another_partition(pg, tables):
    pg(f"create table records (id text, shop text, source_url text) {tables}")
    pg("insert into a values ('1', 'a', 'old'), ('1', 'a', 'old'), (null, 'a', 'old')")
    pg("insert into b values ('2', 'b', 'old'), ('3', 'b', 'old'), ('4', 'b', 'old')")
    pg.write(Rows([{"id": "1", "shop": "a"}, {"id": None, "shop": "a"}], key=KEY))
    assert pg("select id from records order by id") == [["1"], ["2"], ["3"], ["4"], [None]]


@pytest.mark.parametrize("options", ["", "strict", "without rowid", "STRICT, /* ) */ WITHOUT ROWID"])
@pytest.mark.parametrize("value", ["007", 2.5, "many"])
def test_sqlite_widens_a_users_table_and_changes_nothing_else(lite, options, value):
    lite(
        f"""create table Records (id text collate nocase primary key, -- a comma, and a )
            twice any generated always as (v * 2) stored, [a, b] text default 'x,)',
            "v" int not null check (Records.v <> 13), label text as (id || '!'), unique (v, id)) {options}"""
    )
    lite("insert into records (id, v) values ('a', 4)")
    lite("create table log (id references Records (id) on delete cascade)")
    lite("create index partial on records (lower(id) desc) where v > 1")
    lite("create view seen as select id, v, label, [a, b] from records")
    lite("create trigger noted after insert on records begin insert into log values (new.id); end")
    others = "select sql from sqlite_master where name in ('log', 'partial', 'seen', 'noted') order by name"
    before = lite(others)
    for _ in range(2):
        lite.write(Rows([{"id": "b", "v": value, "mixed": "007"}, {"id": "c", "v": 1, "mixed": 1}], key=KEY))
    assert lite("select * from seen where id < 'C'") == [["a", 4, "a!", "x,)"], ["b", value, "b!", "x,)"]]
    assert lite("select twice, mixed from records where id <> 'b' order by id") == [[8, None], [2, 1]]
    assert lite("select * from log") == [["b"], ["c"]]
    assert lite(others) == before
    assert lite("select sql from sqlite_master where name = 'Records'")[0][0].endswith(options)
    assert lite("pragma integrity_check") == [["ok"]]
    with pytest.raises(OutputError, match="CHECK"):
        lite.write(Rows([{"id": "d", "v": 13}], key=KEY))


def test_sqlite_keeps_row_numbers_when_it_widens(lite):
    lite("create table records (n integer primary key autoincrement, id text, v decimal(9, 2))")
    lite("insert into records values (5, 'a', 1), (9, 'gone', 1)")
    lite("delete from records where n = 9")
    lite.write(Rows([{"id": "b", "v": "007"}], key=KEY))
    assert lite("select n, v from records") == [[5, 1], [10, "007"]]


def test_sqlite_drops_repeats_from_a_table_without_rowid(lite):
    lite("create table records (n default (random()) primary key, id, v) without rowid")
    lite("insert into records values (1, 'a', 1), (2, 'a', 2), (3, null, 3), (4, 'b', 4)")
    lite.write(Rows([{"id": "a", "v": 5}, {"id": None, "v": 3}], key=KEY))
    assert lite("select id, v from records order by v") == [[None, 3], ["b", 4], ["a", 5]]


def test_a_key_with_one_blank_part_is_a_key(db):
    for value in "ab":
        db.write(Rows([{"id": "x", "part": "", "v": value, "source_url": value}], key=("id", "part")))
    assert db("select v from records") == [["b"]]


def test_an_old_sqlite_is_refused_before_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(UsageError, match=r"needs 3\.33"):
        adapter("sqlite", path=tmp_path / "x.db")
