"""`collector new`."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from collector import logs
from collector.cli.options import assignment_option
from collector.errors import UsageError
from collector.files import replacing
from collector.text import counted, shorten

if TYPE_CHECKING:
    from collector.author.new import Draft

SHOWN = 5
CURES = {  # by the kind of doubt
    "rows_left_out": "To take them too, give a value from one of them as a further --example.",
    "unlike_rows": "To leave them out, give a value from one of them with --not.",
    "other_list": "To take that list, give the values of a row that only it has.",
    "empty_values": "If the page shows a value there, give it as a further --example.",
    "several_values": "If another is the right one, give it as a further --example.",
    "pager": "Set `pagination` in the spider, and check it with `collector try`.",
}
EXAMPLES = """\b
Examples:
  collector new https://shop.example/ --example name="Oak chair" --example price=49.90 -o shop.yaml
  collector new https://shop.example/ -e name="Oak chair" -e name="Fir bench" --not "Win a sofa"
  collector new https://api.example/users --example login=ann -o users.yaml
  collector new https://stats.example/towns.html
  collector new payments.xlsx --example supplier="Oak Ltd" -o payments.yaml
"""


@click.command(epilog=EXAMPLES)
@click.argument("url", metavar="URL|FILE")
@click.option(
    "-e",
    "--example",
    "examples",
    multiple=True,
    metavar="NAME=VALUE",
    help="A field's name, and its value in one row as you see it. The same name again brings in other rows.",
)
@click.option(
    "--not",
    "unwanted",
    multiple=True,
    metavar="VALUE",
    help="Leave out the rows that hold this value, and those of their kind. May be repeated.",
)
@click.option("--details", is_flag=True, help="Also read the page that each row links to.")
@click.option(
    "--like",
    metavar="SPIDER",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Use this spider's http, auth and login, and copy them to the new one.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    help="The spider file to write.  [default: print it]",
)
@assignment_option(
    "--set",
    "settings",
    "KEY=VALUE",
    "A setting for fetching the page, such as http.user_agent=me. It is not written to the spider.",
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def command(
    url: str,
    examples: tuple[str, ...],
    unwanted: tuple[str, ...],
    details: bool,
    like: Path | None,
    output: Path | None,
    settings: dict[str, str],
    force: bool,
) -> None:
    """Write a spider from values seen on a page.

    Give the values of one row, also those on the page that it links to. With no example, the page's main list
    or table is taken.
    """
    from collector.author.new import draft_spider, parse_examples

    output = None if output == Path("-") else output
    _refuse_to_overwrite(output, force)
    folder = output.parent if output else Path()
    draft = draft_spider(
        url, parse_examples(examples), settings, unwanted, details=details, like=like, folder=folder
    )
    if output is None:
        click.echo(draft.text.encode(), nl=False)
    else:
        _refuse_to_overwrite(output, force)
        with replacing(output) as file:
            file.write(draft.text)
    _show(draft)
    if output is not None:
        logs.say(f"Wrote {output}. Next: collector run {shlex.quote(str(output))} -o records.csv")


def _refuse_to_overwrite(output: Path | None, force: bool) -> None:
    if output is not None and output.exists() and not force:
        raise UsageError(f"{output} exists. Choose another name, or add --force to replace it.")


def _show(draft: "Draft") -> None:
    total = len(draft.records)
    logs.say(f"The page gives {counted(total, 'record')}{f'. The first {SHOWN}' if total > SHOWN else ''}:")
    for record in draft.records[:SHOWN]:
        short = {
            name: shorten(value, 60) if isinstance(value, str) else value for name, value in record.items()
        }
        logs.say(f"  {json.dumps(short, ensure_ascii=False)}")
    for warning in draft.warnings[:SHOWN]:
        about = f"{warning.field}: " if warning.field else ""
        _warn(about + warning.message, [warning.sample] if warning.sample else [])
    for doubt in draft.doubts:
        _warn(doubt.message, doubt.samples)
        if cure := CURES.get(doubt.kind):
            logs.say(f"  {cure}")
    for note in draft.notes:
        logs.say(note)
    if draft.next_url:
        logs.say(f"Next page: {draft.next_url}")
    elif "\npagination:" not in draft.text and not any(doubt.kind == "pager" for doubt in draft.doubts):
        logs.say("No next page was found.")


def _warn(message: str, samples: Sequence[str]) -> None:
    shown = ", ".join(f'"{shorten(sample, 70)}"' for sample in samples)
    logs.say(f"Warning: {message}{f' For example: {shown}' if shown else ''}")
