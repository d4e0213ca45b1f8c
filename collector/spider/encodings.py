"""The names of charsets, as spiders and pages give them."""

import codecs
from contextlib import suppress
from functools import lru_cache

UTF8 = "utf-8"
NOT_CHARSETS = frozenset({"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"})


@lru_cache(maxsize=256)
def codec_for(label: str) -> str | None:
    """The codec for a charset's name: a browser's if there is one, so latin-1 is windows-1252."""
    label = label.strip().lower()
    if label in (UTF8, "utf8"):
        return UTF8
    import turbohtml.detect  # noqa: F401  (registers the "whatwg-" codecs)

    for name in (f"whatwg-{label}", label):
        with suppress(LookupError, ValueError):
            b"a".decode(name, "replace")  # refuses codecs that are not for text
            return None if codecs.lookup(name).name in NOT_CHARSETS else name
    return None
