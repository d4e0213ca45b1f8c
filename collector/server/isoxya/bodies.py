"""Checking a request's body against the OpenAPI document, so that the two cannot differ."""

import json
from functools import cache
from typing import Any

from starlette.exceptions import HTTPException

from collector.server.api.openapi import document
from collector.text import shorten


@cache
def _validator(name: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(
        {"$ref": f"#/components/schemas/{name}", "components": document()["components"]}
    )


def checked(body: dict[str, Any], name: str) -> dict[str, Any]:
    """The keys that the schema knows, each with its default if the body lacks it."""
    try:
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise HTTPException(
            400, "The body holds text that is not Unicode, or a number that is not finite."
        ) from None
    for error in _validator(name).iter_errors(body):
        place = ".".join(map(str, error.absolute_path)) or "The body"
        raise HTTPException(400, f"{place}: {shorten(error.message, 200)}.")
    properties = document()["components"]["schemas"][name]["properties"]
    values = {key: body.get(key, schema.get("default")) for key, schema in properties.items()}
    return {key: int(value) if _is_whole(value) else value for key, value in values.items()}


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()
