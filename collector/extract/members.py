"""With `unzip`, each matching file of an archive is read as a page of its own, into the archive's result."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from collector.extract.documents.zips import read_members
from collector.extract.formats.archives import Keep
from collector.extract.page import Page


class MemberPage(Page):
    def __init__(self, archive: Page, name: str, content: bytes | Path) -> None:
        response = replace(archive.response, content=content, headers=())
        super().__init__(archive.spider, archive.visit, response, archive.run, archive.misses)
        self.member = name
        self.result, self._warnings = archive.result, archive._warnings
        self.names = {**archive.names, "page": {**archive.names["page"], "member": name}}


def member_pages(archive: Page, keep: Keep = b"".join) -> Iterator[Page]:
    pattern, limit = archive.type.unzip or "*", archive.spider.limits.max_body
    for name, content in read_members(archive.response.content, pattern, limit, keep):
        archive.open_member = MemberPage(archive, name, content)
        yield archive.open_member
        archive.open_member = None
