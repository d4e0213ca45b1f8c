"""`collector new`."""

import json
import shlex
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
EXAMPLES = """\b
Examples:
  collector new https://shop.example/ --example name="Oak chair" --example price=49.90 -o shop.yaml
  collector new https://api.example/users --example login=ann -o users.yaml
  collector new https://stats.example/towns.html
"""


@click.command(epilog=EXAMPLES)
@click.argument("url")
@click.option(
    "-e",
    "--example",
    "examples",
    multiple=True,
    metavar="NAME=VALUE",
    help="A field's name, and its value in one row as you see it. May be repeated.",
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
    url: str, examples: tuple[str, ...], output: Path | None, settings: dict[str, str], force: bool
) -> None:
    """Write a spider from values seen on a page.

    Give the values of one row. With no example, the page's main list or table is taken.
    """
    from collector.author.new import draft_spider, parse_examples

    output = None if output == Path("-") else output
    _refuse_to_overwrite(output, force)
    draft = draft_spider(url, parse_examples(examples), settings)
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
    if not draft.is_list:
        logs.say("The values are not one row of a list, so the whole page is read as one record.")
    logs.say(f"The page gives {counted(total, 'record')}{f'. The first {SHOWN}' if total > SHOWN else ''}:")
    for record in draft.records[:SHOWN]:
        short = {
            name: shorten(value, 60) if isinstance(value, str) else value for name, value in record.items()
        }
        logs.say(f"  {json.dumps(short, ensure_ascii=False)}")
    for name in draft.records[0]:
        if empty := sum(record.get(name) in (None, "", []) for record in draft.records):
            logs.say(f"{name} is empty in {empty:,} of them.")
    for warning in draft.warnings[:SHOWN]:
        sample = f' For example: "{shorten(warning.sample)}"' if warning.sample else ""
        logs.say(f"Warning: {f'{warning.field}: ' if warning.field else ''}{warning.message}{sample}")
    if draft.next_url:
        logs.say(f"Next page: {draft.next_url}")
    elif draft.may_go_on:
        logs.say("No next page could be reached. If there is one, add `pagination` to the spider.")
    else:
        logs.say("No next page was found.")
