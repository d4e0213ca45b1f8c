"""The JSON Schemas that define the language."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from collector import schemas

Schema = dict[str, Any]


def schema_text(name: str = "spider") -> str:
    return Path(schemas.__file__).with_name(f"{name}.schema.json").read_text(encoding="utf-8")


@cache
def load_schema(name: str) -> Schema:
    schema: Schema = json.loads(schema_text(name))
    return schema
