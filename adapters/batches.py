"""Reading a dataset many records at a time. The spool has quick ways, and any other dataset works too."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from collector.model import Record
from collector.output import Dataset
from collector.results.columns import ColumnSummary, DatasetSummary, by_column
from collector.results.spool import SpooledDataset, batches

BATCH = 50  # records
MAX_CELLS = 50_000


def line_blocks(dataset: Dataset) -> Iterator[bytes]:
    """Some lines of JSON at a time, in UTF-8, with no line end after the last."""
    if isinstance(dataset, SpooledDataset):
        return dataset.blocks()
    return ("\n".join(lines).encode("utf-8", "backslashreplace") for lines in batches(dataset.lines(), BATCH))


def record_batches(dataset: Dataset) -> Iterator[list[Record]]:
    """Fewer at a time from a wide dataset, whose rows take more memory than their records."""
    whole = dataset.record_batches() if isinstance(dataset, SpooledDataset) else batches(iter(dataset), BATCH)
    most = MAX_CELLS // len(dataset.columns) + 1
    return (records[start : start + most] for records in whole for start in range(0, len(records), most))


def field_values(records: Sequence[Record], name: str) -> list[Any]:
    """With None for a record that lacks the field."""
    try:
        return list(map(itemgetter(name), records))
    except KeyError:
        return [record.get(name) for record in records]


def column_summaries(dataset: Dataset) -> dict[str, ColumnSummary]:
    if isinstance(dataset, SpooledDataset):
        return dataset.summary.columns
    summary = DatasetSummary(dataset.columns)
    for records in record_batches(dataset):
        summary.add(records, by_column(records))
    return summary.columns
