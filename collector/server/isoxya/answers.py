"""Resources as the API shows them, singly and in pages."""

from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from collector.processors.messages import site_href
from collector.server.api.messages import json_response, whole_number
from collector.server.isoxya.crawls import Crawls
from collector.server.isoxya.hrefs import crawl_href, format_time, parse_time
from collector.server.isoxya.resources import Crawl, PageList, Plugin, Resource, Site, Window

PAGE_SIZE, MAX_PAGE_SIZE = 32, 256


def shown(crawls: Crawls, resource: Resource | None) -> Any:
    match resource:
        case Plugin(href=href, url=url, tag=tag, channels=channels):
            return {"href": href, "url": url, "tag": tag, "channels": channels}
        case Site(url=url, channels=channels, rate_limit=rate_limit):
            return {"href": site_href(url), "url": url, "channels": channels, "rate_limit": rate_limit}
        case PageList():
            return {
                "href": resource.href,
                "site": _site(crawls, resource.site),
                "pages": crawls.resources.count_urls(resource),
                "crawl": _reference(crawls, resource.crawl),
            }
        case Crawl():
            return _crawl(crawls, resource)
    return None


def _site(crawls: Crawls, url: str) -> Any:
    return shown(crawls, crawls.resources.find(Site, url=url))


def _reference(crawls: Crawls, began: int | None) -> dict[str, str] | None:
    crawl = crawls.resources.find(Crawl, created=began)
    return {"href": crawl_href(crawl.site, crawl.created)} if crawl else None


def _crawl(crawls: Crawls, crawl: Crawl) -> dict[str, Any]:
    pages, done = crawl.pages, crawl.pages_done or 0
    if crawl.status == "pending" and (run := crawls.run_of(crawl)):
        pages, done = run.counts.admitted, run.counts.requested
    progress = None if pages is None else min(100 * done // (pages or 1), 99)
    duration = None if crawl.ended is None else (crawl.ended - crawl.created) / 1e6
    return crawl.asked | {
        "href": crawl_href(crawl.site, crawl.created),
        "began": format_time(crawl.created),
        "site": _site(crawls, crawl.site),
        "parent": _reference(crawls, crawl.parent),
        "status": crawl.status,
        "pages": pages,
        "progress": 100 if crawl.status in ("completed", "limited") else progress,
        "ended": None if crawl.ended is None else format_time(crawl.ended),
        "duration": duration,
        "speed": round(done / duration, 6) if duration else duration,
    }


def created(crawls: Crawls, resource: Resource) -> Response:
    body = shown(crawls, resource)
    return json_response(body, 201, {"Location": body["href"]})


def page_of(crawls: Crawls, request: Request, cls: type[Resource], **equal: object) -> Response:
    size = whole_number(request, "_lim", PAGE_SIZE, MAX_PAGE_SIZE, least=1)
    window = Window(size, _cursor(request, "_next"), _cursor(request, "_prev"))
    items = crawls.resources.page(cls, window, **equal)
    kept = [f"_lim={size}"] if request.query_params.get("_lim") else []
    queries = {"first": kept}
    if items:
        queries["next"] = [*kept, f"_next={format_time(items[-1].created)}"]
        queries["prev"] = [*kept, f"_prev={format_time(items[0].created)}"]
    path = quote(request.scope["path"], safe="/:=")
    targets = {rel: f"{path}?{'&'.join(query)}".rstrip("?") for rel, query in queries.items()}
    link = ", ".join(f'<{target}>; rel="{rel}"' for rel, target in targets.items())
    return json_response([shown(crawls, item) for item in items], headers={"Link": link})


def _cursor(request: Request, name: str) -> int | None:
    if not (text := request.query_params.get(name)):
        return None
    if (moment := parse_time(text)) is None:
        raise HTTPException(400, f'"{name}" must be a time, as the Link header gives it.')
    return moment
