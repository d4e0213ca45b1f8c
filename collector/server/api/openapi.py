"""/api/openapi.json, put together from the `openapi.yaml` beside each list of routes."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from collector.server.api.messages import json_response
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


def openapi(request: Request) -> Response:
    return json_response(document())


ROUTES = [Route("/api/openapi.json", openapi)]
