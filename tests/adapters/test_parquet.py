import sys
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from output_parts import Rows, adapter
from pyarrow import parquet

from collector.errors import UsageError


def written(path, records):
    adapter("parquet", path=path).write([Rows(records)])
    return parquet.read_table(path)


@pytest.mark.parametrize(
    ("values", "type", "expected"),
    [
        ([1, None, 2**62], "int64", None),
        ([1, 1.5], "double", None),
        ([True, None], "bool", None),
        (["007", "é"], "string", None),
        ([None], "string", None),
        ([[1], [], None, [None]], "list<element: int64>", None),
        (
            [{"a": 1}, {"b": ["x"]}],
            "struct<a: int64, b: list<element: string>>",
            [{"a": 1, "b": None}, {"a": None, "b": ["x"]}],
        ),
        (["2025-01-02"], "date32[day]", [date(2025, 1, 2)]),
        (["2025-01-02T03:04:05"], "timestamp[us]", [datetime(2025, 1, 2, 3, 4, 5)]),
        (["2025-01-02T03:00:00+02:00"], "timestamp[us, tz=UTC]", [datetime(2025, 1, 2, 1, tzinfo=UTC)]),
        (["2025-01-02", "soon", "2025-13-45"], "string", None),
        ([1, "a", [2], True], "string", ["1", "a", "[2]", "true"]),
        ([2**64], "string", [str(2**64)]),
        ([2**60 + 1, 0.5], "string", [str(2**60 + 1), "0.5"]),
        ([{}], "string", ["{}"]),
        (["\ud800"], "string", ["\\ud800"]),
    ],
)
def test_a_columns_type_fits_all_its_values(tmp_path, values, type, expected):
    column = written(tmp_path / "x.parquet", [{"x": value} for value in values])["x"]
    assert (str(column.type), column.to_pylist()) == (type, expected or values)


SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=2), inner), max_leaves=8
)


@given(st.lists(VALUES, max_size=4))
def test_any_records_are_written_and_no_value_becomes_null(tmp_path_factory, values):
    table = written(tmp_path_factory.mktemp("parquet") / "x.parquet", [{"x": value} for value in values])
    assert [row["x"] is None for row in table.to_pylist()] == [value is None for value in values]


def test_a_late_value_decides_the_type_and_the_bytes_repeat(tmp_path, monkeypatch):
    monkeypatch.setattr("collector.adapters.parquet_file.GROUP_SIZE", 500)
    records = [{"x": value} for value in [*range(99), 0.5]]
    assert written(tmp_path / "a.parquet", records)["x"].to_pylist() == [*range(99), 0.5]
    assert parquet.read_metadata(tmp_path / "a.parquet").num_row_groups > 1
    written(tmp_path / "b.parquet", records)
    assert (tmp_path / "a.parquet").read_bytes() == (tmp_path / "b.parquet").read_bytes()


def test_without_the_extra_the_output_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UsageError, match=r"pip install .*\[parquet\]"):
        adapter("parquet", path="x.parquet")
