"""What the runtime hands to adapters, made from plain lists."""

import json
from dataclasses import dataclass
from importlib.metadata import entry_points

from collector.output import Delivery, Destination

PAGE = "http://shop.test/"


@dataclass
class Rows:
    """A Dataset."""

    records: list
    name: str = "records"
    key: tuple = ()

    @property
    def columns(self):
        names = dict.fromkeys(name for record in self.records for name in record if name != "source_url")
        return (*names, "source_url")

    def __len__(self):
        return len(self.records)

    def __iter__(self):
        return ({**record, "source_url": record.get("source_url", PAGE)} for record in self.records)

    def lines(self):
        return (json.dumps(record, ensure_ascii=False) for record in self)


def adapter(name, datasets=("records",), **options):
    options = {key: str(value) if key == "path" else value for key, value in options.items()}
    return entry_points(group="collector.adapters")[name].load()(Destination(options, "shop", datasets, name))


def delivery(page, records, dataset="records", key=(), run=1):
    return Delivery(
        id=f"{run}-{dataset}-{page}",
        page_id=f"{dataset}-{page}",
        dataset=dataset,
        key=key,
        records=records,
        data=records,
        url=f"{PAGE}{page}",
        site=PAGE.rstrip("/"),
        retrieved="2025-01-02T03:04:06Z",
        began="2025-01-02T03:04:05Z",
    )
