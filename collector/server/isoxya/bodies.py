"""Checking a request's body against the OpenAPI document, so that the two cannot differ."""

import json
from typing import Any

from starlette.exceptions import HTTPException

from collector.server.api.openapi import check_body, document


def checked(body: dict[str, Any], name: str) -> dict[str, Any]:
    """The keys that the schema knows, each with its default if the body lacks it."""
    try:
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise HTTPException(
            400, "The body holds text that is not Unicode, or a number that is not finite."
        ) from None
    check_body(body, name)
    properties = document()["components"]["schemas"][name]["properties"]
    values = {key: body.get(key, schema.get("default")) for key, schema in properties.items()}
    return {key: int(value) if _is_whole(value) else value for key, value in values.items()}


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()
