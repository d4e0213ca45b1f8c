"""The demo site's routes and views."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from collector.demo.catalogue import Plant, Shop
from collector.demo.documents import MINUTES, STORIES, make_pdf, sales_archive, stock_workbook
from collector.model import Record

PER_PAGE = 8
PER_API_PAGE = 10
FORM_TOKEN = "7f3a9c"
CONTENT_TYPES = {".html": "text/html", ".xml": "application/xml", ".txt": "text/plain", ".css": "text/css"}
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class DemoRequest:
    shop: Shop
    base: str  # the site's own URL
    path: str
    parameters: Mapping[str, str]  # from the query and the form


@dataclass(frozen=True)
class DemoResponse:
    content: str | bytes
    content_type: str
    status: int = 200


View = Callable[[DemoRequest], DemoResponse]


def dispatch(request: DemoRequest) -> DemoResponse:
    view = next((view for path, view in ROUTES.items() if re.fullmatch(path, request.path)), not_found)
    return view(request)


def render(request: DemoRequest, template: str, status: int = 200, **names: object) -> DemoResponse:
    text = TEMPLATES.get_template(template).render(shop=request.shop, base=request.base, **names)
    return DemoResponse(text, CONTENT_TYPES[Path(template).suffix], status)


def as_json(value: object, status: int = 200) -> DemoResponse:
    return DemoResponse(json.dumps(value, indent=2), "application/json", status)


def template_view(template: str, **names: Any) -> View:
    return lambda request: render(request, template, **names)


def not_found(request: DemoRequest) -> DemoResponse:
    return render(request, "missing.html", 404)


def plant_list(request: DemoRequest) -> DemoResponse:
    plants = request.shop.plants
    starts = {str(number): start for number, start in enumerate(range(0, len(plants), PER_PAGE), 1)}
    number = request.parameters.get("page", "1")
    if number not in starts:
        return not_found(request)
    shown = plants[starts[number] :][:PER_PAGE]
    return render(request, "list.html", plants=shown, number=int(number), last=len(starts))


def plant_page(request: DemoRequest) -> DemoResponse:
    plant = next((plant for plant in request.shop.plants if plant.path == request.path), None)
    return render(request, "plant.html", plant=plant) if plant else not_found(request)


def search_results(request: DemoRequest) -> DemoResponse:
    if request.parameters.get("token") != FORM_TOKEN:
        return render(request, "search.html", 403, token=FORM_TOKEN, found=None)
    words, kind = request.parameters.get("q", "").lower(), request.parameters.get("kind", "")
    found = [
        plant for plant in request.shop.plants if words in plant.name.lower() and kind in ("", plant.kind)
    ]
    return render(request, "search.html", token=FORM_TOKEN, found=found)


def api_list(request: DemoRequest) -> DemoResponse:
    after, words = request.parameters.get("after", ""), request.parameters.get("q", "").lower()
    rest = [plant for plant in request.shop.plants if plant.sku > after and words in plant.name.lower()]
    cursor = rest[PER_API_PAGE - 1].sku if len(rest) > PER_API_PAGE else None
    return as_json({"items": [api_item(plant) for plant in rest[:PER_API_PAGE]], "next_cursor": cursor})


def api_lookup(request: DemoRequest) -> DemoResponse:
    sku = request.path.rpartition("/")[2]
    plant = next((plant for plant in request.shop.plants if plant.sku == sku), None)
    return as_json(api_item(plant)) if plant else as_json({"error": "No such plant."}, 404)


def api_item(plant: Plant) -> Record:
    price = {"amount": float(plant.price), "currency": "GBP"}
    return {"sku": plant.sku, "name": plant.name, "kind": plant.kind, "price": price, "stock": plant.stock}


def minutes(request: DemoRequest) -> DemoResponse:
    items = MINUTES.get(request.path.removeprefix("/documents/").removesuffix(".pdf"))
    return DemoResponse(make_pdf(items), "application/pdf") if items else not_found(request)


def story_page(request: DemoRequest) -> DemoResponse:
    name = request.path.removeprefix("/news/")
    return (
        render(request, "story.html", name=name, story=STORIES[name])
        if name in STORIES
        else not_found(request)
    )


ROUTES: dict[str, View] = {
    "/": template_view("home.html"),
    "/robots.txt": template_view("robots.txt"),
    "/style.css": template_view("style.css"),
    "/shop/?": plant_list,
    "/shop/.+": plant_page,
    "/basket": template_view("basket.html"),
    "/api/plants": api_list,
    "/api/plants/.+": api_lookup,
    "/finder": template_view("app.html", scrolls=False),
    "/gallery": template_view("app.html", scrolls=True),
    "/delivery": template_view("delivery.html"),
    "/sitemap.xml": template_view("sitemap.xml"),
    "/search": template_view("search.html", token=FORM_TOKEN, found=None),
    "/search/results": search_results,
    "/feed.xml": template_view("feed.xml"),
    "/documents/": template_view("documents.html", months=MINUTES),
    r"/documents/\w+\.pdf": minutes,
    "/documents/stock.xlsx": lambda request: DemoResponse(stock_workbook(request.shop), XLSX),
    "/documents/sales.zip": lambda request: DemoResponse(sales_archive(), "application/zip"),
    "/news/": template_view("news.html", stories=STORIES),
    "/news/.+": story_page,
    "/guides/": template_view("guides.html"),
    "/guides/planting": template_view("planting.html"),
    "/guides/watering": template_view("watering.html"),
}
