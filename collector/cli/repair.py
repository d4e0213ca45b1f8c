"""`collector repair`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from collector import logs
from collector.cli.hints import next_command
from collector.cli.options import with_spider, with_state
from collector.spider.definition import Spider
from collector.text import counted, printable

if TYPE_CHECKING:
    from collector.author.repair.proposal import RepairProposal

EXAMPLES = """\b
Examples:
  collector repair shop.yaml
  collector repair shop.yaml --write
"""


@click.command("repair", epilog=EXAMPLES)
@with_spider
@click.option("--write", is_flag=True, help="Apply the replacements to the spider file.")
@with_state
def command(spider: Spider, write: bool, directory: Path | None, state: str | None) -> None:
    """Find replacements for the selectors that a redesign has broken.

    A few pages of each type are searched for the values of the last good run, and the replacements are
    printed as a diff. Exits 0 if nothing is broken, or --write mended it all.
    """
    import trio

    from collector.author.repair.baseline import read_baseline
    from collector.author.repair.proposal import propose_repair
    from collector.store.opening import open_store, run_directory

    with open_store(spider, run_directory(spider, directory), state) as store:
        baseline, known = read_baseline(store, spider)
    given = click.get_current_context().params
    overrides = {"vars": given["variables"], "settings": given["settings"]}
    proposal = trio.run(partial(propose_repair, spider, baseline, known, **overrides))
    _show(proposal)
    if proposal.changes and write:
        proposal.file.write(proposal.text)
        logs.say(f"Wrote {given['file']}. Next: {next_command('run')}")
    elif proposal.changes:
        logs.say(f"Nothing was changed. To apply this: {next_command('repair', '--write')}")
    if proposal.unmended or (proposal.changes and not write):
        raise SystemExit(1)


def _show(proposal: "RepairProposal") -> None:
    is_fine = not proposal.changes and not proposal.unmended
    verdict = " Nothing is broken." if is_fine else ""
    logs.say(f"Compared {counted(proposal.pages, 'page')} with run {proposal.baseline}.{verdict}")
    for name in proposal.unchecked:
        logs.say(f'Not checked: pages of type "{name}", which are archives.')
    if proposal.changes:
        click.echo(printable(proposal.diff))
    for change in proposal.changes:
        if change.given_back:
            known = counted(change.known, f"known {change.unit}")
            others = f", and {counted(change.others, 'other row')}" if change.others else ""
            logs.say(f"{change.place}: the replacement gives back {change.given_back:,} of {known}{others}.")
        else:
            logs.say(f"{change.place}: the replacement finds new addresses, which lead to the known pages.")
    for breakage in proposal.unmended:
        logs.say(f"Cannot mend {breakage.place}: {breakage.reason}", "warning")
    if proposal.unmended:
        logs.say(f"To see what the spider finds now: {next_command('try')}")
