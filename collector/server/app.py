"""The ASGI app: every list of routes behind the guard, and errors as JSON."""

from collections.abc import Sequence
from datetime import UTC, datetime

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from collector.errors import CollectorError, SpiderError, UsageError
from collector.server import web_app
from collector.server.api import metrics, openapi, records, runs, spiders
from collector.server.api.messages import json_response
from collector.server.authoring import routes as authoring
from collector.server.guard import Guard
from collector.server.isoxya import routes as isoxya
from collector.server.picker import routes as picker
from collector.server.service import ConflictError, Service
from collector.version import VERSION


def home(request: Request) -> Response:
    """A browser gets the web app, and any other client what Isoxya answers."""
    if "text/html" in request.headers.get("accept", ""):
        return web_app.index_page()
    return json_response({"time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"), "version": VERSION})


ROUTES: Sequence[BaseRoute] = [
    Route("/", home),
    *web_app.ROUTES,
    *spiders.ROUTES,
    *runs.ROUTES,
    *records.ROUTES,
    *authoring.ROUTES,
    *picker.ROUTES,
    *metrics.ROUTES,
    *isoxya.ROUTES,
    *openapi.ROUTES,
]


def create_app(service: Service, token: str | None) -> ASGIApp:
    """A route finds the service with `api.messages.service_of`."""
    kinds = (HTTPException, CollectorError, OSError, Exception)
    app = Starlette(routes=ROUTES, exception_handlers=dict.fromkeys(kinds, error_response))
    app.router.redirect_slashes = False
    app.state.service = service
    return Guard(app, service.settings, token)


async def error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return json_response({"msg": error.detail}, error.status_code, error.headers)
    if isinstance(error, SpiderError):
        errors = [{"line": p.line, "column": p.column, "message": p.message} for p in error.problems]
        message = "\n".join(f"Line {problem.line}: {problem.message}" for problem in error.problems)
        return json_response({"msg": message, "errors": errors}, 422)
    if isinstance(error, ConflictError | UsageError):
        return json_response({"msg": str(error)}, 409)
    if isinstance(error, CollectorError | OSError):
        return json_response({"msg": str(error)}, 503)
    return json_response({"msg": "The server met an error of its own. Its log has the details."}, 500)
