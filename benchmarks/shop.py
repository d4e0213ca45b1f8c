"""A generated shop as static files: list pages of 20 items, and item pages of about 10 KB."""

import random
from pathlib import Path

PER_LIST = 20
FIELDS = ("sku", "title", "price", "stock", "brand", "description")
WORDS = [
    "amber",
    "birch",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "heron",
    "inlet",
    "kelp",
    "lark",
    "moss",
]

SPIDER = """\
seeds: ["{url}/list/1.html"]
pagination: {{next: li.next a}}
follow: {{links: article.card h3 a, page: item}}
pages:
  item:
    fields:
      sku: td.sku
      title: h1
      price: p.price
      stock: p.stock
      brand: a.brand
      description: "#description p"
http: {{rate: 0, concurrency: 16, per_host: 16}}
"""


def record(number: int) -> dict[str, str]:
    """What a crawler should find on an item's page."""
    rng = random.Random(number)
    return {
        "sku": f"SKU-{number:07}",
        "title": f"{_words(rng, 3).title()} {number}",
        "price": f"£{rng.randint(100, 99999) / 100:.2f}",
        "stock": f"{rng.randint(0, 99)} available",
        "brand": _words(rng, 1).title(),
        "description": _words(rng, 50),
    }


def pages_for(items: int) -> int:
    return items + _lists_for(items)


def build(folder: Path, items: int) -> None:
    (folder / "list").mkdir(parents=True)
    (folder / "item").mkdir()
    (folder / "robots.txt").write_text("User-agent: *\nDisallow: /basket\n")
    for number in range(items):
        (folder / f"item/{number}.html").write_text(_item_page(number), encoding="utf-8")
    for page in range(1, _lists_for(items) + 1):
        (folder / f"list/{page}.html").write_text(_list_page(page, items), encoding="utf-8")


def _lists_for(items: int) -> int:
    return -(-items // PER_LIST)


def _words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def _page(title: str, main: str) -> str:
    menu = "".join(
        f'<li class="menu-entry"><a href="/category/{word}-{n}">{word.title()} {n}</a></li>\n'
        for word in WORDS
        for n in range(5)
    )
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title></head>\n'
        f"<body><nav><ul>{menu}</ul></nav>\n<main>{main}</main>\n"
        '<footer><a href="/basket">Basket</a></footer></body></html>\n'
    )


def _item_page(number: int) -> str:
    item, rng = record(number), random.Random(-number)
    reviews = "".join(
        f'<div class="review"><h4>{_words(rng, 3)}</h4><span class="stars">{rng.randint(1, 5)}</span>'
        f"<p>{_words(rng, 35)}</p></div>\n"
        for _ in range(17)
    )
    return _page(
        item["title"],
        f'<h1>{item["title"]}</h1><p class="price">{item["price"]}</p><p class="stock">{item["stock"]}</p>\n'
        f'<a class="brand" href="/brands">{item["brand"]}</a>\n'
        f'<table><tr><th>SKU</th><td class="sku">{item["sku"]}</td></tr></table>\n'
        f'<section id="description"><p>{item["description"]}</p></section>\n<section>{reviews}</section>',
    )


def _list_page(page: int, items: int) -> str:
    numbers = range((page - 1) * PER_LIST, min(page * PER_LIST, items))
    cards = "".join(
        f'<article class="card"><h3><a href="/item/{number}.html">{item["title"]}</a></h3>'
        f"<p>{item['price']}</p></article>\n"
        for number, item in zip(numbers, map(record, numbers), strict=True)
    )
    more = f'<li class="next"><a href="{page + 1}.html">Next</a></li>' if numbers.stop < items else ""
    return _page(f"Page {page}", f'{cards}<ul class="pager">{more}</ul>')
