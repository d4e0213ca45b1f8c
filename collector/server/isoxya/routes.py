"""Isoxya's routes, but for `GET /`, which it shares with the web app. `openapi.yaml` describes them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from uuid import uuid4

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from trio.to_thread import run_sync

from collector.errors import SpiderError, UsageError
from collector.processors.transports.endpoints import validate_url
from collector.server.api.messages import json_response, read_object, service_of
from collector.server.isoxya.answers import created, page_of, shown
from collector.server.isoxya.bodies import checked
from collector.server.isoxya.crawls import pages_of
from collector.server.isoxya.hrefs import crawl_href, parse_time, site_of_id, site_url
from collector.server.isoxya.resources import Crawl, PageList, Plugin, Site, Window
from collector.spider.definition import Http
from collector.text import shorten

T = TypeVar("T")


@dataclass
class Handlers:
    """For one request. They block, so they run in a thread."""

    request: Request
    body: dict[str, Any]

    def __post_init__(self) -> None:
        self._crawls = service_of(self.request).crawls
        self._resources = self._crawls.resources
        self._path: str = self.request.scope["path"]

    def create_plugin(self) -> Response:
        body, kind, resources = checked(self.body, "PluginRequest"), self._path[1:], self._resources
        try:
            validate_url(body["url"], f"the {kind}")
        except UsageError as error:
            raise HTTPException(400, str(error)) from None
        with resources.transaction():
            new = Plugin(resources.next_time(Plugin), f"/{kind}/{uuid4()}", kind, **body)
            plugin = resources.find(Plugin, kind=kind, url=body["url"]) or resources.save(new)
        return created(self._crawls, plugin)

    def plugins(self) -> Response:
        return page_of(self._crawls, self.request, Plugin, kind=self._path[1:])

    def show_by_href(self) -> Response:
        return json_response(shown(self._crawls, self._by_href()))

    def delete(self) -> Response:
        with self._resources.transaction():
            resource = self._by_href()
            for crawl in self._resources.page(Crawl, Window(), status="pending"):
                if crawl.uses(resource.href):
                    user = crawl_href(crawl.site, crawl.created)
                    raise HTTPException(409, f"The crawl {user} uses it. Wait for that, or cancel it.")
            self._resources.delete(resource)
        return Response(status_code=204)

    def create_site(self) -> Response:
        body, resources = checked(self.body, "SiteRequest"), self._resources
        if (url := site_url(body.pop("url"))) is None:
            raise HTTPException(
                400, "The url of the site is not valid. It must start with http:// or https://."
            )
        with resources.transaction():
            site = resources.find(Site, url=url) or Site(resources.next_time(Site), url)
            site = resources.save(replace(site, **body, posted=True))
        return created(self._crawls, site)

    def show_site(self) -> Response:
        return json_response(shown(self._crawls, self._site()))

    def create_crawl(self) -> Response:
        site, body = self._site(), checked(self.body, "CrawlRequest")
        body["agent"] = body["agent"] or Http().user_agent.source
        with self._resources.transaction():
            for kind in ("processor", "streamer"):
                hrefs = dict.fromkeys(each["href"] for each in body[f"{kind}s"])
                for href in hrefs:
                    _found(self._resources.find(Plugin, kind=kind, href=href), f"{kind} {href}")
                body[f"{kind}s"] = [{"href": href} for href in hrefs]
            if body["list"]:
                href = body["list"]["href"]
                if _found(self._resources.find(PageList, href=href), f"list {href}").site != site.url:
                    raise HTTPException(400, "That list is another site's. Give one of this site's.")
                body["list"] = {"href": href}
            try:
                crawl = self._crawls.start(site, body)
            except SpiderError as error:
                raise HTTPException(400, f"The crawl cannot be run: {error.problems[0].message}") from None
        return created(self._crawls, crawl)

    def crawls(self) -> Response:
        return page_of(self._crawls, self.request, Crawl, site=self._site().url)

    def show_crawl(self) -> Response:
        return json_response(shown(self._crawls, self._crawl()))

    def cancel_crawl(self) -> Response:
        crawl = self._crawl()
        checked(self.body, "CrawlChange")
        return json_response(shown(self._crawls, self._crawls.cancel(crawl)))

    def child_crawls(self) -> Response:
        return page_of(self._crawls, self.request, Crawl, parent=self._crawl().created)

    def lists_of_crawl(self) -> Response:
        return page_of(self._crawls, self.request, PageList, crawl=self._crawl().created)

    def create_list(self) -> Response:
        with self._resources.transaction():
            listed = self._crawls.new_list(self._site())
        return created(self._crawls, listed)

    def lists(self) -> Response:
        return page_of(self._crawls, self.request, PageList, site=self._site().url)

    def add_list_pages(self) -> Response:
        with self._resources.transaction():
            href = self._path.removesuffix("/list_page")
            listed = _found(self._resources.find(PageList, href=href), href)
            urls = checked(self.body, "ListPages")["urls"]
            self._resources.add_urls(listed, pages_of(listed.site, urls))
        return Response(status_code=204)

    def _by_href(self) -> Plugin | PageList:
        find = self._resources.find
        return _found(find(Plugin, href=self._path) or find(PageList, href=self._path), self._path)

    def _site(self) -> Site:
        site_id = self.request.path_params["site"]
        return _found(self._resources.find(Site, url=site_of_id(site_id)), f"site {site_id}")

    def _crawl(self) -> Crawl:
        began = self.request.path_params["began"]
        crawl = self._resources.find(Crawl, site=self._site().url, created=parse_time(began))
        return _found(crawl, f"crawl {began} of this site")


def _found(resource: T | None, name: str) -> T:
    if resource is None:
        raise HTTPException(404, f"There is no {shorten(name, 200)}.")
    return resource


def _route(path: str, **handlers: Callable[[Handlers], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        body = await read_object(request) if request.method in ("POST", "PATCH") else {}
        handler = handlers["GET" if request.method == "HEAD" else request.method]
        return await run_sync(handler, Handlers(request, body))

    return Route(path, endpoint, methods=list(handlers))


ROUTES = [
    _route("/processor", POST=Handlers.create_plugin, GET=Handlers.plugins),
    _route("/processor/{id}", GET=Handlers.show_by_href, DELETE=Handlers.delete),
    _route("/streamer", POST=Handlers.create_plugin, GET=Handlers.plugins),
    _route("/streamer/{id}", GET=Handlers.show_by_href, DELETE=Handlers.delete),
    _route("/site", POST=Handlers.create_site),
    _route("/site/{site}", GET=Handlers.show_site),
    _route("/site/{site}/crawl", POST=Handlers.create_crawl, GET=Handlers.crawls),
    _route("/site/{site}/crawl/{began}", GET=Handlers.show_crawl, PATCH=Handlers.cancel_crawl),
    _route("/site/{site}/crawl/{began}/crawl", GET=Handlers.child_crawls),
    _route("/site/{site}/crawl/{began}/list", GET=Handlers.lists_of_crawl),
    _route("/site/{site}/list", POST=Handlers.create_list, GET=Handlers.lists),
    _route("/list/{id}", GET=Handlers.show_by_href, DELETE=Handlers.delete),
    _route("/list/{id}/list_page", POST=Handlers.add_list_pages),
]
