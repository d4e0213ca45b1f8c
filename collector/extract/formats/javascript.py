"""JavaScript's spellings of data, rewritten as JSON's: chompjs would keep `!0` and `\\x41` as text."""

import json
import re

STRING = r""""(?:[^"\\\n]|\\[\s\S])*+"?|'(?:[^'\\\n]|\\[\s\S])*+'?|`(?:[^`\\]|\\[\s\S])*+`?"""
COMMENT = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
WORDS = {"!0": "true", "!1": "false", "void 0": "null", "undefined": "null"}
WORDS |= dict.fromkeys(("NaN", "Infinity", "-Infinity"), "NaN")
TOKEN = re.compile(rf"{COMMENT}|(?P<string>{STRING})|(?<![\w$.])(?P<word>{'|'.join(WORDS)})(?=\s*[,\]}}])")
# What can stand before a literal and look like one: a comment, or the brackets of `window["state"] =`.
OPENING = re.compile(
    rf"""(?<![^\s;])(?:{COMMENT})|(?<=[\w$\]])\[\s*(?:{STRING}|\w+)\s*\]"""
    rf"|JSON\.parse\(\s*(?P<quoted>{STRING})|(?P<bracket>[\[{{])"
)
QUOTED = re.compile(rf"\s*({STRING})[\s;]*")
STRING_CONTENT = re.compile(r"""[\s\[{]*\\["'xu]""")  # as when a regex has cut the quotes off
ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}|([\s\S]))"
)
LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def from_first_literal(text: str) -> str:
    """The text from its first array or object on, taken out of any string that holds it. May be empty."""
    if quoted := QUOTED.fullmatch(text):
        text = _unescape(quoted[1][1:-1])
    elif STRING_CONTENT.match(text):
        text = _unescape(text)
    for found in OPENING.finditer(text):
        if found["quoted"]:
            return _unescape(found["quoted"][1:-1]).lstrip()
        if found["bracket"]:
            return text[found.start() :]
    return ""


def with_json_values(text: str) -> str:
    def respell(token: re.Match[str]) -> str:
        string = token["string"]
        if string and "\\" in string and string[-1] == string[0]:
            return json.dumps(_unescape(string[1:-1]))
        return WORDS.get(token["word"], token[0])

    return TOKEN.sub(respell, text)


def _unescape(content: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2] or escape[3]
        return chr(int(code, 16)) if code else LETTERS.get(escape[4], escape[4])

    halves = ESCAPE.sub(character, content).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")  # which joins surrogate pairs
