"""The arguments that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from collector import logs

Command = Callable[..., None]


def assignments(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for item in given:
        if "=" not in item:
            raise click.BadParameter(f"{item!r} has no '='. Write {option.metavar}.")
    return dict(item.split("=", 1) for item in given)


def assignment_option(flag: str, name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, name, multiple=True, metavar=metavar, callback=assignments, help=help)


def spider_arguments(command: Command) -> Command:
    arguments = (
        click.argument("file", metavar="SPIDER", type=click.Path(path_type=Path)),
        assignment_option("--var", "variables", "NAME=VALUE", "Set one of the vars."),
        assignment_option("--set", "settings", "KEY=VALUE", "Override a setting, such as http.rate=5."),
        click.option("-v", "--verbose", count=True, help="Log each page; twice, each request."),
        click.option("--log-json", is_flag=True, help="Write logs and the summary as JSON lines."),
    )
    for add in reversed(arguments):
        command = add(command)
    return command


def with_spider(command: Command, **load_options: bool) -> Command:
    """Add the spider file and its overrides, and pass the command the loaded `spider`."""

    @spider_arguments
    @wraps(command)
    def wrapper(
        file: Path,
        variables: dict[str, str],
        settings: dict[str, str],
        verbose: int,
        log_json: bool,
        **rest: Any,
    ) -> None:
        from collector.fetch.auth.secret_vars import SecretVars
        from collector.spider.load import load_spider

        logs.configure(verbose, log_json, rest.pop("quiet", False))
        spider = load_spider(file, vars=variables, settings=settings, **load_options)
        click.get_current_context().meta["spider"] = spider
        logs.Settings.mask = SecretVars(spider).mask
        command(spider=spider, **rest)

    return wrapper


def with_seeded_spider(command: Command) -> Command:
    """For commands on a run whose seeds are stored: the files that they came from may be gone."""
    return with_spider(command, reads_seeds=False)


directory_option = click.option(
    "--dir",
    "directory",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder for state and reports.  [default: runs/NAME]",
)
state_option = click.option(
    "--state",
    metavar="URL",
    envvar="COLLECTOR_STATE",
    help="Keep the run in PostgreSQL (postgresql://...) so that workers can join it.",
)
programs_option = click.option(
    "--allow-programs", is_flag=True, help="Let the spider's `command` and `python` processors run."
)
offline_option = click.option("--offline", is_flag=True, help="Read stored responses, and never the network.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def output_option(help: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", "outputs", multiple=True, metavar="OUT", help=help)


def with_state(command: Command) -> Command:
    return directory_option(state_option(command))


def with_crawl_options(command: Command) -> Command:
    outputs = output_option(
        "A file, - or a postgresql:// URL, in place of the spider's outputs. May be repeated."
    )
    quiet = click.option("-q", "--quiet", is_flag=True, help="Print nothing unless something is wrong.")
    return outputs(with_state(offline_option(programs_option(quiet(command)))))
