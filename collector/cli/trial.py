"""collector try and test"""

from pathlib import Path

import click

from collector import logs
from collector.cli.hints import next_command
from collector.cli.options import json_option, with_spider
from collector.errors import UsageError
from collector.spider.definition import Spider

TRY_EXAMPLES = """\b
Examples:
  collector try shop.yaml
  collector try shop.yaml --page product
  collector try shop.yaml https://shop.example/oak-chair --page product
  collector try shop.yaml saved.html --json
"""
TEST_EXAMPLES = """\b
Examples:
  collector test shop.yaml --record
  collector test shop.yaml
"""


@click.command("try", epilog=TRY_EXAMPLES)
@with_spider
@click.argument("target", metavar="[URL|FILE]", required=False)
@click.option(
    "--page", "page_type", metavar="TYPE", help="The page type to read it as. Alone, finds such a page."
)
@click.option(
    "--screenshot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Save what the browser saw, as PNG.",
)
@json_option
def try_(
    spider: Spider, target: str | None, page_type: str | None, screenshot: Path | None, as_json: bool
) -> None:
    """Show what the spider makes of one page, and store nothing.

    Without a URL or a saved FILE, the page is the first seed's. Each selector that finds nothing is named,
    with what it nearly matched. Exits 1 only if the page cannot be fetched or read.
    """
    import trio

    from collector.author import trial_view
    from collector.author.trial import try_page

    trial = trio.run(try_page, spider, target, page_type, screenshot is not None)
    if as_json:
        click.echo(trial_view.as_json(trial))
    elif not trial.page.failed:
        trial_view.show(spider, trial)
    if remarks := "\n\n".join(trial_view.remarks(spider, trial)):
        logs.say(remarks if trial.page.failed else f"\n{remarks}", "warning")
    if screenshot:
        _save_screenshot(screenshot, trial.screenshot)
    if trial.page.failed:
        raise SystemExit(1)


def _save_screenshot(path: Path, image: bytes | None) -> None:
    if image is None:
        logs.say("There is no screenshot, since the browser drew no page.", "warning")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(image)
    except OSError as error:
        raise UsageError(
            f"Cannot write the screenshot {path}: {error.strerror}. Name another file."
        ) from None
    logs.say(f"Saved what the browser saw in {path}.")


@click.command("test", epilog=TEST_EXAMPLES)
@with_spider
@click.option("--record", is_flag=True, help="Fetch new samples, and take their results as the right ones.")
def test(spider: Spider, record: bool) -> None:
    """Check the spider against recorded sample pages, offline.

    The samples are kept beside the spider, in NAME.samples.json, without secrets or cookies.
    Exits 1 if a record, a link or a next page differs.
    """
    import trio

    from collector.author.samples import checking, recording, view

    if record:
        passed = view.show_recording(spider, trio.run(recording.record, spider))
    else:
        passed = view.show_check(spider, trio.run(checking.check, spider), next_command("test", "--record"))
    if not passed:
        raise SystemExit(1)
