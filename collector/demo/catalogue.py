"""What the demo shop sells. It comes in editions, so that a spider can meet a site that has changed."""

import csv
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path


@dataclass(frozen=True)
class Plant:
    sku: str
    name: str
    botanical: str
    kind: str
    price: Decimal
    stock: int
    height: int  # centimetres
    about: str

    @property
    def path(self) -> str:
        return f"/shop/{self.name.lower().replace(' ', '-')}"


@dataclass(frozen=True)
class Shop:
    plants: tuple[Plant, ...]
    price_class: str = "price"


def first() -> Shop:
    with Path(__file__).with_name("plants.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    plants = (
        Plant(sku, name, botanical, kind, Decimal(price), int(stock), int(height), about)
        for sku, name, botanical, kind, price, stock, height, about in rows
    )
    return Shop(tuple(plants))


def restocked() -> Shop:
    """One plant has gone, one is cheaper and one is new."""
    plants = {plant.name: plant for plant in first().plants}
    del plants["Christmas Rose"]
    plants["Rowan"] = replace(plants["Rowan"], price=Decimal("26.50"))
    bay = Plant(
        "P-125", "Bay", "Laurus nobilis", "Herb", Decimal("14.00"), 10, 700, "Glossy leaves for stews."
    )
    return Shop((*plants.values(), bay))


def redesigned() -> Shop:
    """The prices have a new class name, which breaks a selector."""
    return replace(restocked(), price_class="price-now")


EDITIONS = {"first": first, "restocked": restocked, "redesigned": redesigned}
