"""collector check and schema"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from collector import logs
from collector.cli.options import spider_arguments
from collector.errors import SpiderError, UsageError
from collector.model import RunTimes
from collector.spider.definition import Spider
from collector.text import counted, timestamp

CHECK_EXAMPLES = """\b
Examples:
  collector check shop.yaml
  collector check shop.yaml --set http.rate=5
  collector check spiders/
"""
SCHEMA_EXAMPLES = """\b
Examples:
  collector schema > spider.schema.json
"""


@click.command("check", epilog=CHECK_EXAMPLES)
@spider_arguments
def check(
    file: Path, variables: dict[str, str], settings: dict[str, str], verbose: int, log_json: bool
) -> None:
    """Check a spider file, or every spider in a folder, without the network."""
    from collector.spider.load import load_spider

    logs.configure(verbose, log_json)
    load = partial(load_spider, vars=variables, settings=settings, run_jsonschema=True)
    if file.is_dir():
        _check_folder(file, load)
    else:
        _check_spider(load(file), file)


def _check_spider(spider: Spider, file: Path) -> None:
    if spider.outputs and not spider.env_names.get("outputs"):
        from collector.results.outputs.destinations import open_adapters

        open_adapters(spider, None, Path("records.json"), run=RunTimes(timestamp(0)))
    for recipient in spider.notify:
        if not recipient.url.env_names:
            from collector.results.notices.sending import Sender

            Sender(spider, recipient).check()
    logs.say(f"{file} is valid.")
    if needed := sorted(set().union(*spider.env_names.values())):
        logs.say(f"To run, it needs these environment variables: {', '.join(needed)}.")


def _check_folder(folder: Path, load: Callable[[Path], Spider]) -> None:
    """A file that begins with `_` is no spider, as for `serve`. It is checked where it is extended."""
    files = sorted(path for path in folder.glob("*.yaml") if not path.name.startswith(("_", ".")))
    if not files:
        raise UsageError(f"{folder} has no spider. Give a folder with *.yaml files, or one spider file.")
    owners: dict[str, Path] = {}
    bad = []
    for file in files:
        try:
            spider = load(file)
            if (owner := owners.setdefault(spider.name.casefold(), file)) != file:
                raise UsageError(
                    f'its name, "{spider.name}", is also {owner.name}\'s. Give it another `name`.'
                )
            _check_spider(spider, file)
        except UsageError as error:
            logs.say(str(error) if isinstance(error, SpiderError) else f"{file}: {error}", "error")
            bad.append(file.name)
    if bad:
        raise UsageError(f"{len(bad)} of {counted(len(files), 'spider')} cannot run: {', '.join(bad)}.")


@click.command("schema", epilog=SCHEMA_EXAMPLES)
def schema() -> None:
    """Print the JSON Schema of spider files, for editors."""
    from collector.spider.schema import schema_text

    click.echo(schema_text().rstrip())
