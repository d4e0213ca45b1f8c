"""/api/openapi.json, put together from the `openapi.yaml` beside each list of routes."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from trio.to_thread import run_sync

from collector.server.api.messages import json_response, read_object
from collector.text import shorten
from collector.version import VERSION


@cache
def document() -> dict[str, Any]:
    """Another folder's file adds its `paths` and `components`."""
    own = Path(__file__).with_suffix(".yaml")
    whole: dict[str, Any] = yaml.safe_load(own.read_bytes())
    whole["info"]["version"] = VERSION
    for path in sorted(set(own.parent.parent.glob("*/openapi.yaml")) - {own}):
        part = yaml.safe_load(path.read_bytes())
        whole["paths"] |= part["paths"]
        for kind, components in part.get("components", {}).items():
            whole["components"].setdefault(kind, {}).update(components)
    return whole


def check_body(body: dict[str, Any], schema: str) -> None:
    """Against the document's schema of that name, so that the routes and the document cannot differ."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    whole = {"$ref": f"#/components/schemas/{schema}", "components": document()["components"]}
    if error := best_match(Draft202012Validator(whole).iter_errors(body)):
        place = ".".join(map(str, error.absolute_path)) or "The body"
        raise HTTPException(400, f"{place}: {shorten(error.message, 200)}.")


async def read_checked(request: Request, schema: str) -> dict[str, Any]:
    body = await read_object(request)
    await run_sync(check_body, body, schema)
    return body


def openapi(request: Request) -> Response:
    return json_response(document())


ROUTES = [Route("/api/openapi.json", openapi)]
