"""Where a download is saved.

Only the spider's own text and its `vars` can name a folder. Any other value stays within one name, which
every system accepts, so the same spider writes the same paths everywhere.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from collector.model import Request
from collector.spider.templates.template import Template, as_text
from collector.urls import digest, identity

MAX_NAME_BYTES = 200
MAX_SUFFIX = 16
FORBIDDEN = re.compile('[\x00-\x1f\x7f-\x9f<>:"/\\\\|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
PLAIN_VAR = re.compile(r"\{\{\s*vars\.(\w+)\s*\}\}")
VAR_MARK = re.compile("\x01(\\w+)\x01")
VALUE_MARK = "\0"  # stands before each value until the path has been split into names


def download_path(template: Template, names: Mapping[str, Any], request: Request, session: str) -> str | None:
    """The path for a request, or None if a value in it is null. Raises TemplateError."""
    source = PLAIN_VAR.sub("\x01\\1\x01", template.source)
    chunks = Template(source).render_chunks(names)
    if chunks is None:
        return None
    text = ""
    for chunk in chunks:
        if chunk.is_value or chunk.text not in source:  # a {% filter %} block prints values as its own text
            text += VALUE_MARK + FORBIDDEN.sub("_", chunk.text)
        else:
            text += VAR_MARK.sub(lambda var: as_text(names["vars"][var[1]] or ""), chunk.text)
    parts = text.replace(os.sep, "/").split("/")
    parts = [_safe_name(part) if VALUE_MARK in part else part for part in parts]
    parts[-1] = parts[-1] or _name_from_url(request, session)
    return "/".join(parts)


def landing_place(path: str) -> Path:
    """The file that a download's path names. Every download is written, and looked for, through here."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def source_of(request: Request, session: str) -> str:
    """What tells apart the things that could be saved under one path."""
    return digest(identity(request).hex(), session).hex()


def _name_from_url(request: Request, session: str) -> str:
    segment = unquote(urlsplit(request.url).path.rstrip("/").rpartition("/")[2].partition(";")[0])
    stem, suffix = _split(_safe_name(VALUE_MARK + FORBIDDEN.sub("_", segment or "index")))
    if stem.lower().endswith(".tar"):
        stem, suffix = stem[:-4], stem[-4:] + suffix
    return f"{stem}-{source_of(request, session)[:10]}{suffix}"


def _safe_name(marked: str) -> str:
    name = marked.replace(VALUE_MARK, "").strip()
    if marked.startswith(VALUE_MARK) and name.startswith((".", "~")):  # hidden, a parent, or a home folder
        name = "_" + name[1:]
    if len(name.encode()) > MAX_NAME_BYTES:
        stem, suffix = _split(name)
        room = MAX_NAME_BYTES - len(suffix.encode()) - 11
        name = f"{stem.encode()[:room].decode(errors='ignore')}-{digest(name).hex()[:10]}{suffix}"
    name = name.rstrip(". ") or "_"
    return f"_{name}" if DEVICE.match(name) else name


def _split(name: str) -> tuple[str, str]:
    stem, suffix = os.path.splitext(name)
    return (stem, suffix) if len(suffix) <= MAX_SUFFIX else (name, "")
