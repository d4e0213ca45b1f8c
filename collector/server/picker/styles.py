"""Rewrites the addresses in CSS, so that a still copy asks this server for its styles, fonts and images."""

from collections.abc import Callable
from typing import Any

import tinycss2
from tinycss2.serializer import serialize_string_value

Relink = Callable[[str], str]  # from a reference in the page to the address that the copy uses

TAKE_ADDRESSES = frozenset({"url", "src", "image-set", "-webkit-image-set"})


def relinked_css(css: str, relink: Relink) -> str:
    tokens = tinycss2.parse_component_value_list(css, skip_comments=True)
    try:
        _relink(tokens, relink, strings=False)
        text: str = tinycss2.serialize(tokens)
    except RecursionError:
        return ""
    return text.replace("</", "<\\/")  # an escape in the source could otherwise close its <style>


def _relink(tokens: list[Any], relink: Relink, *, strings: bool) -> None:
    """`strings`: the quoted texts among these tokens are addresses."""
    after_import = False
    for token in tokens:
        if token.type == "url" or (token.type == "string" and (strings or after_import)):
            quoted = f'"{serialize_string_value(relink(token.value))}"'
            token.representation = f"url({quoted})" if token.type == "url" else quoted
        elif token.type == "function":
            _relink(token.arguments, relink, strings=token.lower_name in TAKE_ADDRESSES)
        elif token.type.endswith("block"):
            _relink(token.content, relink, strings=False)
        if token.type != "whitespace":
            after_import = token.type == "at-keyword" and token.lower_value == "import"
