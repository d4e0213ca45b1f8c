"""A page type with its selectors compiled, made once in each process."""

from collector.extract.links.rules import CompiledRule
from collector.extract.merging import RowHolder, helper_names
from collector.extract.pagination.paginators import Paginator
from collector.extract.selectors.pipeline import Alternatives, Fields
from collector.spider.definition import PageType, Selectors, Spider

MAX_COMPILED = 256


class CompiledPageType:
    def __init__(self, spider: Spider, page_type: PageType) -> None:
        self.spider = spider
        self.each = Alternatives(page_type.each, "each", many=True)
        self.fields = None if page_type.fields is None else Fields(page_type.fields)
        self.fail_if = Alternatives(page_type.fail_if, "fail_if", many=True)
        self.retry_if = Alternatives(page_type.retry_if, "retry_if", many=True)
        self.paginator = Paginator(page_type.pagination) if page_type.pagination else None
        self.helpers = helper_names(spider)

        in_table = any(one.table is not None for one in page_type.each)
        rules = [CompiledRule(rule, index, in_table) for index, rule in enumerate(page_type.follow)]
        self.merging = [one for one in rules if one.rule.merge]
        self.per_record = [one for one in rules if one.per_record and not one.rule.merge]
        self.per_page = [one for one in rules if not one.per_record and not one.rule.merge]
        targets = [one.rule.page for one in self.merging]
        self.holder = RowHolder(spider, targets, page_type.dataset) if targets else None

        self.template_names = _template_names(page_type)
        declared = page_type.fields or {}
        self.downloads = _has_download(declared)
        # The fields that tell one page's rows from another's.
        self.own_fields = [
            name for name, selectors in declared.items() if _reads_the_row(selectors, page_type)
        ]
        # A type that only describes responses, with `page.sha256` say, can be given any file.
        self.needs_document = bool(
            page_type.each
            or page_type.whole_rows
            or not (page_type.format.is_html or page_type.format.is_text)
            or page_type.fail_if
            or page_type.pagination
            or any(one.rule.links or one.rule.submit for one in rules)
            or any(one.value is None for selectors in declared.values() for one in selectors)
        )


_compiled: dict[tuple[int, str], CompiledPageType] = {}


def compile_page_type(spider: Spider, type_name: str) -> CompiledPageType:
    key = (id(spider), type_name)  # an entry keeps its spider alive, so the id is not reused
    if key not in _compiled:
        if len(_compiled) >= MAX_COMPILED:
            _compiled.clear()
        _compiled[key] = CompiledPageType(spider, spider.pages[type_name])
    return _compiled[key]


def _template_names(page_type: PageType) -> frozenset[str]:
    """The names that `where` and the rules' requests read."""
    templates = [page_type.where]
    for rule in page_type.follow:
        templates += [*rule.request.templates, *rule.carry.values()]
    return frozenset(name for template in templates if template for name in template.names)


def _has_download(fields: dict[str, Selectors]) -> bool:
    return any(one.download or _has_download(one.fields or {}) for each in fields.values() for one in each)


def _reads_the_row(selectors: Selectors, page_type: PageType) -> bool:
    return any(
        one.value is None and not (page_type.each and (one.from_page or one.metadata is not None))
        for one in selectors
    )
