"""A row is held until the pages that it links to are read, and written as it is if they give none."""

from collections.abc import Iterable

from collector.model import HeldRow, Link, Record
from collector.spider.definition import PageType, Spider


class RowHolder:
    """Holds rows for the page types that their links lead to."""

    def __init__(self, spider: Spider, type_names: Iterable[str], own_dataset: str | None = None) -> None:
        self._helpers = helper_names(spider)
        types = [spider.pages[name] for name in type_names]
        paths = [path for page_type in types if (path := _path_to_records(spider, page_type, set()))]
        self._dataset = paths[0][-1].dataset if paths else own_dataset or types[0].dataset
        self._columns = [
            name
            for path in paths
            if path[-1].dataset == self._dataset
            for page_type in path
            for name in page_type.fields or ()
        ]

    def hold(self, carried: Record, links: Iterable[Link]) -> HeldRow:
        record = dict(carried)
        for name in self._columns:
            record.setdefault(name, None)
        return HeldRow(without(record, self._helpers), self._dataset, tuple(links))


def helper_names(spider: Spider) -> frozenset[str]:
    """The `_x` names that the spider declares. A whole row's own `_id` is data, and is not among them."""
    declared = [page_type.fields or {} for page_type in spider.pages.values()]
    names = [name for fields in declared for name in fields]
    names += [name for seed in spider.seeds for name in seed.carry]
    names += [name for page_type in spider.pages.values() for rule in page_type.follow for name in rule.carry]
    return frozenset(name for name in names if name.startswith("_"))


def without(record: Record, names: frozenset[str]) -> Record:
    return {name: value for name, value in record.items() if name not in names} if names else record


def _path_to_records(spider: Spider, page_type: PageType, seen: set[str]) -> list[PageType]:
    """The types whose fields a carried row gathers, up to the first that writes records."""
    if page_type.name in seen:
        return []
    seen.add(page_type.name)
    if page_type.has_rows and not page_type.merges:
        return [page_type]
    for rule in page_type.follow:
        passes_rows_on = rule.merge or not page_type.has_rows
        if passes_rows_on and (rest := _path_to_records(spider, spider.pages[rule.page], seen)):
            return [page_type, *rest]
    return [page_type] if page_type.has_rows else []
