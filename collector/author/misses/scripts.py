"""Signs that a browser would show more than the server sent."""

from turbohtml import Document

from collector.extract.formats.html import text_of

APP_ROOTS = "#root, #app, #__next, #__nuxt, #___gatsby, app-root, [data-reactroot], [ng-view]"
CODE = 'script:not([type*="json"])'
LITTLE_TEXT = 80


def script_hints(document: Document) -> list[str]:
    """Nothing unless the page seems to be built by JavaScript."""
    body = document.select_one("body")
    notices = sum(len(text_of(notice)) for notice in document.select("body noscript"))
    is_bare = body is None or len(text_of(body)) - notices < LITTLE_TEXT
    has_empty_mount = any(not text_of(mount) for mount in document.select(APP_ROOTS))
    if not document.select_one(CODE) or not (is_bare or has_empty_mount):
        return []
    hints = ["Look in a browser's network panel for the request that brings the data, and read that as JSON."]
    if data := document.select_one('script[type="application/json"][id]'):
        hints.insert(0, f'It has data in a script. Try {{css: "#{data.attr("id")}", jmespath: "@"}}.')
    return hints
