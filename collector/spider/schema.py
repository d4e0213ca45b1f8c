"""The JSON Schemas that define the language."""

import json
from functools import cache
from pkgutil import get_data
from typing import Any

Schema = dict[str, Any]


def schema_text(name: str = "spider") -> str:
    return (get_data("collector.schemas", f"{name}.schema.json") or b"").decode()


@cache
def load_schema(name: str) -> Schema:
    schema: Schema = json.loads(schema_text(name))
    return schema
