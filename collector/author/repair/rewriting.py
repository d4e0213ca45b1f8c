"""Puts fixes into a loaded page type, and into the spider file's text."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from collector.errors import UsageError
from collector.files import replacing
from collector.infer.repair.fixes import Fix
from collector.infer.repair.known import KnownRecords
from collector.infer.repair.rows import checked_fields
from collector.infer.spider_text import shorthand
from collector.spider.build.selectors import language_of_rows
from collector.spider.definition import START, PageType
from collector.spider.encodings import open_text
from collector.spider.yaml.in_place import KeyPath, typed_value, with_value


@dataclass(frozen=True)
class EditableSpider:
    path: Path
    text: str  # with its BOM and its line ends
    encoding: str

    @classmethod
    def read(cls, path: Path) -> "EditableSpider":
        decoded, _ = open_text(io.BytesIO(path.read_bytes()))
        return cls(path, decoded.read(), decoded.encoding)

    def write(self, text: str) -> None:
        """Raises UsageError rather than lose an edit that was made meanwhile, or a character."""
        try:
            is_unchanged = self.path.read_bytes() == self.text.encode(self.encoding)
            text.encode(self.encoding)
        except UnicodeError:
            is_unchanged = False
        if not is_unchanged:
            raise UsageError(
                f"{self.path.name} was left as it is: it has changed meanwhile, or cannot be written in its "
                "own encoding. Save it as UTF-8, and try again."
            )
        with replacing(self.path, self.encoding) as file:
            file.write(text)


def with_fix(old: PageType, fix: Fix, known: KnownRecords) -> PageType:
    selectors = fix.replacement.selectors
    match fix.path:
        case ("each",):
            return replace(old, each=selectors(old.each))
        case ("fields", str(name)):
            fields = old.fields or checked_fields(old, known)
            return replace(old, fields=fields | {name: selectors(fields[name])}, whole_rows=False)
        case ("follow", int(index), _):
            rule = replace(old.follow[index], links=selectors(old.follow[index].links))
            return replace(old, follow=(*old.follow[:index], rule, *old.follow[index + 1 :]))
        case _:
            assert old.pagination is not None
            key = str(fix.path[1])
            found = {key: selectors(getattr(old.pagination, key))}
            return replace(old, pagination=replace(old.pagination, **found))  # type: ignore[arg-type]


def full_path(page_type: str, path: KeyPath) -> KeyPath:
    return path if page_type == START else ("pages", page_type, *path)


def new_value(text: str, mended: PageType, fix: Fix) -> Any:
    """The selector as it is to be typed: a mapping stays one, and a bare string stays one if it can."""
    typed = typed_value(text, full_path(mended.name, fix.path))
    language = mended.format.language
    if fix.path[0] == "fields":
        language = language_of_rows(mended.each, language)
    elif fix.path[0] == "follow" and language_of_rows(mended.each, language) != language:
        language = ""
    alternatives = fix.replacement.onto(typed)
    if isinstance(typed, dict) and len(alternatives) == 1:
        return shorthand(alternatives[0], "")
    short = [shorthand(steps, language) for steps in alternatives]
    return short if len(short) > 1 else short[0]


def rewritten(text: str, mended: PageType, fixes: Sequence[Fix]) -> tuple[str, list[Fix]]:
    """The text with the fixes, and those whose selectors are not in this file."""
    elsewhere = []
    fields = full_path(mended.name, ("fields",))
    was_whole = typed_value(text, fields) is None and typed_value(text, ("extends",)) is None
    if was_whole and mended.fields and typed_value(text, full_path(mended.name, ("each",))):
        text = with_value(text, fields, _named_columns(mended))
    for fix in fixes:
        path = full_path(mended.name, fix.path)
        if typed_value(text, path) is None:
            elsewhere.append(fix)
        else:
            text = with_value(text, path, new_value(text, mended, fix))
    return text, elsewhere


def _named_columns(mended: PageType) -> dict[str, Any]:
    """Rows that were kept whole get `fields`, so that their records keep the names that they had."""
    return {name: one[0].column or one[0].jmespath or name for name, one in (mended.fields or {}).items()}
