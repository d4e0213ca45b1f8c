"""The demo site's answers: each view turns a question into a page."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from collector.demo.catalogue import Plant, Shop
from collector.model import Record

PER_PAGE = 8
PER_API_PAGE = 10
FORM_TOKEN = "7f3a9c"
CONTENT_TYPES = {".html": "text/html", ".xml": "application/xml", ".txt": "text/plain", ".css": "text/css"}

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
    text: str
    content_type: str
    status: int = 200


View = Callable[[DemoRequest], DemoResponse]


def answer(question: DemoRequest) -> DemoResponse:
    view = next((view for path, view in ROUTES.items() if re.fullmatch(path, question.path)), not_found)
    return view(question)


def rendered(question: DemoRequest, template: str, status: int = 200, **names: object) -> DemoResponse:
    text = TEMPLATES.get_template(template).render(shop=question.shop, base=question.base, **names)
    return DemoResponse(text, CONTENT_TYPES[Path(template).suffix], status)


def as_json(value: object, status: int = 200) -> DemoResponse:
    return DemoResponse(json.dumps(value, indent=2), "application/json", status)


def fixed(template: str) -> View:
    return lambda question: rendered(question, template)


def not_found(question: DemoRequest) -> DemoResponse:
    return rendered(question, "missing.html", 404)


def plant_list(question: DemoRequest) -> DemoResponse:
    plants = question.shop.plants
    starts = {str(number): start for number, start in enumerate(range(0, len(plants), PER_PAGE), 1)}
    number = question.parameters.get("page", "1")
    if number not in starts:
        return not_found(question)
    shown = plants[starts[number] :][:PER_PAGE]
    return rendered(question, "list.html", plants=shown, number=int(number), last=len(starts))


def plant_page(question: DemoRequest) -> DemoResponse:
    plant = next((plant for plant in question.shop.plants if plant.path == question.path), None)
    return rendered(question, "plant.html", plant=plant) if plant else not_found(question)


def search_results(question: DemoRequest) -> DemoResponse:
    if question.parameters.get("token") != FORM_TOKEN:
        return rendered(question, "search.html", 403, token=FORM_TOKEN, found=None)
    words, kind = question.parameters.get("q", "").lower(), question.parameters.get("kind", "")
    found = [
        plant for plant in question.shop.plants if words in plant.name.lower() and kind in ("", plant.kind)
    ]
    return rendered(question, "search.html", token=FORM_TOKEN, found=found)


def search_form(question: DemoRequest) -> DemoResponse:
    return rendered(question, "search.html", token=FORM_TOKEN, found=None)


def api_list(question: DemoRequest) -> DemoResponse:
    rest = [plant for plant in question.shop.plants if plant.sku > question.parameters.get("after", "")]
    cursor = rest[PER_API_PAGE - 1].sku if len(rest) > PER_API_PAGE else None
    return as_json({"items": [api_item(plant) for plant in rest[:PER_API_PAGE]], "next_cursor": cursor})


def api_lookup(question: DemoRequest) -> DemoResponse:
    sku = question.path.rpartition("/")[2]
    plant = next((plant for plant in question.shop.plants if plant.sku == sku), None)
    return as_json(api_item(plant)) if plant else as_json({"error": "No such plant."}, 404)


def api_item(plant: Plant) -> Record:
    price = {"amount": float(plant.price), "currency": "GBP"}
    return {"sku": plant.sku, "name": plant.name, "kind": plant.kind, "price": price, "stock": plant.stock}


ROUTES: dict[str, View] = {
    "/": fixed("home.html"),
    "/robots.txt": fixed("robots.txt"),
    "/style.css": fixed("style.css"),
    "/shop/?": plant_list,
    "/shop/.+": plant_page,
    "/basket": fixed("basket.html"),
    "/api/plants": api_list,
    "/api/plants/.+": api_lookup,
    "/delivery": fixed("delivery.html"),
    "/sitemap.xml": fixed("sitemap.xml"),
    "/search": search_form,
    "/search/results": search_results,
    "/feed.xml": fixed("feed.xml"),
    "/guides/": fixed("guides.html"),
    "/guides/planting": fixed("planting.html"),
    "/guides/watering": fixed("watering.html"),
}
