"""How values flow between page types, and so which datasets a spider writes and with what columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from collector.spider.build.context import BuildContext, CarriedNames
from collector.spider.definition import FILE, DatasetLayout, PageType, Seed, Watermark
from collector.spider.hints import did_you_mean, one_of
from collector.spider.yaml.nodes import Node
from collector.spider.yaml.scalars import seconds

Pages = Mapping[str, PageType]


@dataclass
class DatasetColumns(CarriedNames):
    """What a dataset's records hold."""

    key: tuple[str, ...] = ()

    @property
    def layout(self) -> DatasetLayout:
        return DatasetLayout(self.key, tuple(name for name in self.names if not name.startswith("_")))

    def may_hold(self, name: str) -> bool:
        return self.open_ended or name in self.layout.columns or name == "source_url"


def carried_values(seeds: Iterable[Seed], pages: Pages) -> dict[str, CarriedNames]:
    """For each page type, the values that seeds and follow rules can bring to it."""
    carried = {name: CarriedNames() for name in pages}
    for seed in seeds:
        if seed.page in pages and not seed.download:
            _add(carried[seed.page], seed.carry, seed.carry_row)
    waiting = list(pages)
    while waiting:
        page_type = pages[waiting.pop(0)]
        here = carried[page_type.name]
        for rule in (rule for rule in page_type.follow if rule.page in pages):
            names = [*here.names, *((page_type.fields or ()) if rule.merge else ()), *rule.carry]
            if _add(carried[rule.page], names, here.open_ended or (rule.merge and page_type.whole_rows)):
                waiting.append(rule.page)
    return carried


def _add(carried: CarriedNames, names: Iterable[str], open_ended: bool) -> bool:
    """Return whether anything was added."""
    before = len(carried.names), carried.open_ended
    carried.names.update(dict.fromkeys(names))
    carried.open_ended |= open_ended
    return before != (len(carried.names), carried.open_ended)


def _reachable(pages: Pages, names: Iterable[str]) -> list[PageType]:
    found = [name for name in dict.fromkeys(names) if name in pages]
    for name in found:
        onward = dict.fromkeys(rule.page for rule in pages[name].follow)
        found += [page for page in onward if page in pages and page not in found]
    return [pages[name] for name in found]


def with_later_names(build: BuildContext, seed: Seed, pages: Pages) -> Seed:
    """The seed with those of its names that the pages reached from it read, and that nothing else gives."""
    if not seed.names or seed.download:
        return seed
    carried = carried_values([seed], pages)
    sent = {name for template in filter(build.is_valid, seed.request.templates) for name in template.names}
    later_names, shares_pages = set(), True
    for page_type in _reachable(pages, [seed.page]):
        for name, scope in build.outside_reads(page_type.name):
            if name in seed.names and name not in carried[page_type.name].names:
                later_names.add(name)
                # A whole row may have a key of that name. Where the seeds' own pages differ anyway, the pages
                # beyond them stay shared.
                may_be_key = scope.open_ended and name != "row"
                shares_pages &= may_be_key and page_type.name == seed.page and name in sent
    return replace(seed, later_names=frozenset(later_names), shares_pages=shares_pages)


def seed_names_by_page(seeds: Iterable[Seed], pages: Pages) -> dict[str, set[str]]:
    """For each page type, the `row` and `for` names of the seeds that lead to it."""
    names: dict[str, set[str]] = {name: set() for name in pages}
    for seed in (seed for seed in seeds if seed.names):
        for page_type in _reachable(pages, [seed.page]):
            names[page_type.name] |= seed.names
    return names


def check_merge_cycles(build: BuildContext, pages: Pages, nodes: Mapping[str, Node]) -> None:
    for page_type in pages.values():
        for rule, node in zip(page_type.follow, nodes[page_type.name].get_list("follow"), strict=True):
            if rule.merge and any(other is page_type for other in _reachable(pages, [rule.page])):
                hint = 'Use "pagination" for next pages' if "page" in node else 'Add a "page" of another type'
                message = f'this merge rule leads back to "{page_type.name}" in a cycle, so it may never end.'
                build.problems.add(node, f'{message} {hint}, or remove "merge".')


def _leads_to_rows(pages: Pages, names: Iterable[str]) -> bool:
    return any(page_type.has_rows for page_type in _reachable(pages, names))


def plan_datasets(
    seeds: Iterable[Seed], pages: Pages, carried: Mapping[str, CarriedNames]
) -> dict[str, DatasetColumns]:
    writers = [
        page_type
        for page_type in pages.values()
        if page_type.has_rows and not _leads_to_rows(pages, (r.page for r in page_type.follow if r.merge))
    ]
    held = (seed.page for seed in seeds if seed.carry_row and seed.page in pages and not seed.download)
    writers += [pages[name] for name in held if not _leads_to_rows(pages, [name])]
    datasets = {page_type.dataset: DatasetColumns() for page_type in writers}
    for page_type in writers:
        _add(datasets[page_type.dataset], carried[page_type.name].names, carried[page_type.name].open_ended)
    for page_type in writers:
        _add(datasets[page_type.dataset], page_type.fields or (), page_type.whole_rows)
    for seed in seeds:
        if seed.download and seed.page in pages:
            columns = datasets.setdefault(pages[seed.page].dataset, DatasetColumns())
            _add(columns, [*seed.carry, FILE], seed.carry_row)
    return datasets


def assign_keys(
    build: BuildContext, datasets: Mapping[str, DatasetColumns], pages: Pages, nodes: Mapping[str, Node]
) -> None:
    for page_type in (page_type for page_type in pages.values() if page_type.key):
        node, columns = nodes[page_type.name], datasets.get(page_type.dataset)
        if columns is None:
            message = f'"key" has no effect, since nothing writes the dataset "{page_type.dataset}".'
            build.problems.add(node["key"].at_key, f"{message} Move it to the page type that has the fields.")
            continue
        if columns.key not in ((), page_type.key):
            message = f'the dataset "{page_type.dataset}" already has the key {one_of(columns.key, "and")}.'
            build.problems.add(node["key"], f'{message} Use the same key here, or another "dataset".')
        columns.key = page_type.key
        for name in (name for name in node.get_list("key") if not columns.may_hold(name.value)):
            build.problems.add(name, _no_field(name.value, columns.layout.columns))


def check_dataset_names(
    build: BuildContext, pages: Pages, nodes: Mapping[str, Node], written: Iterable[str]
) -> None:
    """File systems and SQLite ignore case, so two such names would share a file or a table."""
    spellings = {name.casefold(): name for name in sorted(written)}
    for name in (name for name in pages if "dataset" in nodes[name]):
        dataset = pages[name].dataset
        if (other := spellings.get(dataset.casefold(), dataset)) != dataset:
            message = f'the datasets "{dataset}" and "{other}" differ only by case. Rename one of them.'
            build.problems.add(nodes[name]["dataset"], message)


def check_incremental(build: BuildContext, root: Node, datasets: Mapping[str, DatasetColumns]) -> None:
    keyless = [name for name, columns in datasets.items() if not columns.key]
    if root.get("incremental") and (keyless or not datasets):
        subject = f'the dataset "{keyless[0]}"' if keyless else "this spider"
        message = f'"incremental" matches records by key, and {subject} has none. Add "key" to its page type.'
        build.problems.add(root["incremental"], message)


def build_watermark(
    build: BuildContext, root: Node, datasets: Mapping[str, DatasetColumns]
) -> Watermark | None:
    node = root.section("incremental")
    if not isinstance(node.value, dict) or "watermark" not in node:
        return None
    name = node.get("watermark")
    if not any(columns.may_hold(name) for columns in datasets.values()):
        known = [column for columns in datasets.values() for column in columns.layout.columns]
        build.problems.add(node["watermark"], _no_field(name, known))
    return Watermark(name, seconds(node.get("lookback", 0)))


def check_filled(build: BuildContext, filled: Node, datasets: Mapping[str, DatasetColumns]) -> None:
    for name, node in filled.entries():
        named = [
            (columns, name.removeprefix(f"{dataset}."))
            for dataset, columns in datasets.items()
            if name.startswith(f"{dataset}.")
        ]
        candidates = named or [(columns, name) for columns in datasets.values()]
        if not any(columns.may_hold(column) for columns, column in candidates):
            known = [column for columns, _ in candidates for column in columns.layout.columns]
            build.problems.add(node.at_key, _no_field(candidates[0][1] if candidates else name, known))


def _no_field(name: str, known: Iterable[str]) -> str:
    if name.startswith("_"):
        return f'"{name}" is a helper, which records do not hold. Use a field whose name has no leading "_".'
    return f'there is no field "{name}".' + (did_you_mean(name, known) or ' Use a name from "fields".')
