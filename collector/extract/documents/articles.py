"""A page's main text, without its menus, adverts and comments, and what it says of its author and date."""

import logging
import re
import warnings
from typing import Any

from collector.extract.formats.json_data import Warn

READS_ARTICLE = re.compile(r"""(?<![\w.'"])(?:article|"article")(?![\w:])(?:\.(\w+))?""")
PARTS = ("title", "author", "date", "text", "markdown")
# An extensive search takes any year in the page, a copyright's too, for its date. The latest date is
# today's by default, which would make the result depend on the clock.
DATES = {"extensive_search": False, "original_date": True, "min_date": "1900-01-01", "max_date": "2200-01-01"}


def parts_read(expression: str) -> tuple[str, ...]:
    """The parts of `article` that a JMESPath expression can reach. Each takes time to work out."""
    named = READS_ARTICLE.findall(expression)
    return tuple(part for part in PARTS if any(name == part or name not in PARTS for name in named))


def read_article(html: str, parts: tuple[str, ...], warn: Warn) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # urllib3's, about a downloader that is not used
        import trafilatura

    for library in ("trafilatura", "htmldate"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    article: dict[str, Any] = {}
    if {"title", "author", "date"}.intersection(parts):
        about = trafilatura.extract_metadata(html, date_config=dict(DATES))
        article.update(title=about.title or None, author=about.author or None, date=about.date or None)
    for part, output in (("text", "txt"), ("markdown", "markdown")):
        if part in parts:
            article[part] = trafilatura.extract(html, include_comments=False, output_format=output) or None
            if article[part] is None:
                warn("No article was found in a page, so its text is null.", "")
    return article
