"""Why YAML refused a line, in terms of what to type instead.

Each diagnosis also gives a version of the line that parses, so that the rest of the file can be checked.
"""

import re
from collections.abc import Callable, Iterator

import yaml

from collector.frozen import frozen
from collector.text import shorten

TEMPLATE_UNQUOTED = 'YAML reads {{ }} as a mapping here. Put quotes around the whole value: "{{ ... }}".'

QUOTED = re.compile(r"""(?<![^\s\[{,:])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')""")
BLOCK_LEAD = re.compile(r"\s*(?:- +)*(?:[^\s\[{#][^:#]*?:(?: +|$))?")
VALUE_START = re.compile(r"[\[{,] *|: +")
COMMENT = re.compile(r"\s+#(?: .*)?$|^#.*")
KEY = re.compile(r"[^\[\]{}#]*?:(?: |$)")
COLLECTION = re.compile(r"(?!\{[{%])(?:\[.*\]|\{.*|\[[^\]]*|\[.*: .*)")  # closed or not
NOT_PLAIN = re.compile(r"[\[{]|^[>|@`%#]|^[*&](?!\w)| #|:$")
BAD_ESCAPE = "unknown escape|hexdecimal|hexadecimal|escape sequence"
NESTING = {"[": 1, "{": 1, "(": 1, "]": -1, "}": -1, ")": -1}
MAX_LINE = 2000
NO_BREAK_SPACE = "this is a no-break space, as text copied from a web page has. Type a plain space instead."

# What comes along with pasted text. The parser may stumble only on a later line.
PASTE_ARTIFACTS: tuple[tuple[re.Pattern[str], Callable[[str], str], str], ...] = (
    (re.compile(r" *(\t)"), lambda line: line.replace("\t", "  "), "this indent is a tab. Use spaces."),
    (re.compile(r"(?:[ -]*[\w-]+:|[ -]*)(\xa0)"), lambda line: line.replace("\xa0", " "), NO_BREAK_SPACE),
    (re.compile(r"(```)"), lambda line: "", "this line is a Markdown fence. Remove it."),
    (re.compile(r" *(//) "), lambda line: "", 'YAML and JSON have no "//" comments. Use "#".'),
)


@frozen
class YamlMistake:
    line: int  # from 0, as is the column
    column: int
    message: str
    repaired: str


Finding = tuple[int, int, str]  # where a value starts and ends, and what is wrong with it


def diagnose(error: yaml.MarkedYAMLError, lines: list[str]) -> YamlMistake | None:
    suspects = _suspect_lines(error, lines)
    for number, line in enumerate(lines[: max(suspects, default=0) + 1]):
        for pattern, repair, message in PASTE_ARTIFACTS:
            if artifact := pattern.match(line):
                return YamlMistake(number, artifact.start(1), message, repair(line))
    for number in suspects:
        line = lines[number]
        for start, end, message in _findings(line, error) if len(line) < MAX_LINE else ():
            return YamlMistake(number, start, message, line[:start] + "x".ljust(end - start) + line[end:])
    return None


def _suspect_lines(error: yaml.MarkedYAMLError, lines: list[str]) -> list[int]:
    marked = [mark.line for mark in (error.context_mark, error.problem_mark) if mark]
    if marked and "flow" in (error.context or ""):  # a bracket lost to a comment is missed only later
        marked += [number for number, line in enumerate(lines[: marked[-1]]) if "#" in line][-1:]
    return [number for number in dict.fromkeys(marked) if number < len(lines)]


def explain(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, int, str]:
    """The line, column and message for an error that has no known cause."""
    context = error.context or ""
    unclosed = "flow" in context or "quoted" in context or "simple key" in context
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    if "nesting" in (error.problem or ""):
        advice = "Its values are nested too deep. Flatten them."
    elif "flow" in context:
        advice = "Close the bracket that opens here, and quote any value in it that holds , [ ] { } or #."
    elif "quoted" in context:
        advice = "Close the quote that opens here."
    else:
        advice = (
            'Check the indentation, put a space after each key\'s colon, and quote a value that holds ": ".'
        )
    line, column = (min(mark.line, len(lines) - 1), mark.column) if mark else (0, 0)
    return line, column, f"this is not valid YAML ({error.problem}). {advice}"


def _findings(line: str, error: yaml.MarkedYAMLError) -> Iterator[Finding]:
    if re.search(BAD_ESCAPE, error.problem or "") and error.problem_mark:
        for quoted in QUOTED.finditer(line):
            if quoted.start() <= error.problem_mark.column < quoted.end():
                advice = f"Use single quotes: '{shorten(quoted[0][1:-1])}'."
                yield *quoted.span(), f"in double quotes a backslash starts a YAML escape. {advice}"
    masked = COMMENT.sub("", QUOTED.sub(lambda quoted: '"' * len(quoted[0]), line)).rstrip()
    lead = BLOCK_LEAD.match(masked)
    start = lead.end() if lead else 0
    value = masked[start:]
    is_flow = value.startswith(("{", "[")) and not value.startswith(("{{", "{%"))
    if is_flow and _end_of_value(masked, start) >= len(masked) - 1 and value.endswith(("}", "]", ",")):
        yield from _in_flow(line, masked, start)
    elif "flow" in (error.context or "") and not value.startswith(("{{", "{%")):
        yield from _in_flow(line, masked, 0)
    elif re.search(r"^[\[{>|@`%*&!,]|: |:$|^\"+[^\"]", value) and start:
        yield start, len(masked), _message(line[start : len(masked)], "")


def _in_flow(line: str, masked: str, position: int) -> Iterator[Finding]:
    for opening in VALUE_START.finditer(masked, position):
        start = opening.end()
        end = _end_of_value(masked, start)
        value = masked[start:end].rstrip()
        is_key = not opening[0].startswith(":") and KEY.match(value)
        if not is_key and not COLLECTION.fullmatch(value) and NOT_PLAIN.search(value):
            yield start, start + len(value), _message(line[start : start + len(value)], "inside brackets ")


def _end_of_value(masked: str, start: int) -> int:
    depth = 0
    for position in range(start, len(masked)):
        character = masked[position]
        if depth == 0 and character in ",]}":
            return position
        depth += NESTING.get(character, 0)
    return len(masked)


def _message(value: str, setting: str) -> str:
    if "{{" in value or "{%" in value:
        cause = "YAML reads the braces of this template as a mapping"
    elif value.startswith("#") or " #" in value:
        cause = 'YAML reads "#" as the start of a comment'
    else:
        cause = f"{setting}YAML cannot read this value as text"
    return f"{cause}. Put quotes around it: {quoted(shorten(value))}."


def quoted(value: str) -> str:
    """The value as YAML would need it."""
    if '"' in value or "\\" in value:
        return "'" + value.replace("'", "''") + "'"
    return f'"{value}"'
