"""The command line. A command's module is imported only when it is needed, to keep start-up short."""

import gc
import sys
from pkgutil import resolve_name

import click

from collector import logs
from collector.errors import CollectorError
from collector.version import VERSION

MODULES = {
    "run": "run:run",
    "resume": "run:resume",
    "replay": "run:replay",
    "publish": "run:publish",
    "status": "status:status",
    "export": "status:export",
    "diff": "diff:command",
    "new": "new:command",
    "repair": "repair:command",
    "try": "trial:try_",
    "test": "trial:test",
    "check": "check:check",
    "schema": "check:schema",
    "serve": "serve:command",
    "worker": "worker:command",
    "processor": "processor:command",
}
CRAWLING = ("run", "resume", "replay")
EXAMPLES = """\b
Examples:
  collector new https://shop.example/ --example name="Oak chair" -o shop.yaml
  collector run shop.yaml -o shop.csv
  collector replay shop.yaml
"""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"collector.cli.{MODULES[cmd_name]}") if cmd_name in MODULES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in CRAWLING and not ctx.resilient_parsing:
            from collector.crawl.parsers.launch import launch_spare

            launch_spare()  # first of all: it loads on another core while this process does
            gc.disable()  # until all is imported, since that makes many objects and little garbage
            ctx.call_on_close(gc.enable)
        return super().resolve_command(ctx, args)


@click.group(cls=Commands, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="collector %(version)s")
def commands() -> None:
    """Run web spiders written in YAML. A run resumes after any interruption, and replays only what failed."""


def main() -> None:
    if sys.stderr is None:  # it was closed, and the first file opened would take its place
        logs.silence_stderr()
    try:
        sys.exit(commands.main(prog_name="collector", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort as abort:
        sys.exit(getattr(abort.__cause__, "exit_code", 130))
    except CollectorError as error:
        logs.say(str(error), "error")
        sys.exit(error.exit_code)
    except BrokenPipeError:
        logs.silence(sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        logs.say(f"Could not go on: {place}{error.strerror or error}. Put that right and try again.", "error")
        sys.exit(3)
