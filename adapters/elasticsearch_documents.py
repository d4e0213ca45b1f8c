"""Records as documents that Elasticsearch takes, and mappings that keep their numbers whole."""

from collections.abc import Iterator, Mapping
from typing import Any

from collector.model import Record
from collector.output import json_line

from .names import NameRules

MAX_DEPTH = 20  # the default of index.mapping.depth.limit
METADATA_FIELDS = frozenset(
    {"_data_stream_timestamp", "_doc_count", "_feature", "_field_names", "_id", "_ignored", "_ignored_source"}
    | {"_index", "_index_mode", "_inference_fields", "_nested_path", "_primary_term", "_routing", "_seq_no"}
    | {"_size", "_source", "_tier", "_tsid", "_type", "_uid", "_version"}
)
FIELD_NAMES = NameRules(reserved=METADATA_FIELDS)
INTEGER_TYPES = ("byte", "short", "integer", "long", "unsigned_long")
# By default a field whose first value is 7 is a `long`, in which 7.5 is searched and summed as 7.
# A double rounds integers past 2^53, so the keyword is there to look up long ids.
NUMBER = {"type": "double", "fields": {"keyword": {"type": "keyword"}}}
NEW_INDEX = {
    "mappings": {
        "dynamic_templates": [
            {f"collector_{detected}": {"match_mapping_type": detected, "mapping": NUMBER}}
            for detected in ("long", "double")
        ]
    }
}


def as_document(record: Record) -> Record:
    """A field with the name of a metadata field gets a number, as a column would."""
    if not METADATA_FIELDS.isdisjoint(record) or "" in record:
        record = {name: record[field] for field, name in FIELD_NAMES.assign(list(record)).items()}
    return {name: _limit_depth(value, MAX_DEPTH - 1) for name, value in record.items()}


def _limit_depth(value: Any, levels: int) -> Any:
    """Lists and objects below that many levels become JSON text."""
    if not isinstance(value, dict | list):
        return value
    if not levels:
        return json_line(value)
    if isinstance(value, list):
        return [_limit_depth(item, levels - 1) for item in value]
    return {name: _limit_depth(member, levels - 1) for name, member in value.items()}


def integer_fields(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """The dotted names of the fields that a mapping holds as integers."""
    for name, field in mapping.get("properties", {}).items():
        if field.get("type") in INTEGER_TYPES:
            yield prefix + name
        yield from integer_fields(field, f"{prefix}{name}.")


def fractional_fields(value: Any, name: str = "") -> Iterator[str]:
    """The dotted names of the fields of a document that hold a number with a fraction."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fractional_fields(member, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for item in value:
            yield from fractional_fields(item, name)
    elif isinstance(value, float) and not value.is_integer():
        yield name
