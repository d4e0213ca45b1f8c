"""collector serve"""

import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from collector import logs
from collector.cli.options import programs_option, state_option
from collector.server.settings import TOKEN_VARIABLE, ServerSettings

EXAMPLES = """\b
Examples:
  collector serve
  collector serve spiders --port 9000 --jobs 8 --env SHOP_PASSWORD
"""


@click.command("serve", epilog=EXAMPLES)
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8420, show_default=True, type=click.IntRange(0, 65535), metavar="PORT")
@click.option(
    "--jobs", default=4, show_default=True, type=click.IntRange(1), metavar="N", help="Runs at a time."
)
@state_option
@programs_option
@click.option("--env", multiple=True, metavar="NAME", help="Let spiders sent over HTTP read this variable.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A further name that the server goes by.")
@click.option("--no-token", is_flag=True, help="Ask for no token. Only on a loopback address.")
@click.option("--log-json", is_flag=True, help="Write logs as JSON lines.")
def command(
    folder: Path, env: tuple[str, ...], allow_host: tuple[str, ...], log_json: bool, **options: Any
) -> None:
    """Serve a folder's spiders over HTTP, and run them on their schedules."""
    from collector.server.serving import serve

    logs.configure(0, log_json)
    hosts = frozenset(name.lower() for name in allow_host)
    serve(
        ServerSettings(folder.resolve(), env_names=frozenset(env), allowed_hosts=hosts, **options), announce
    )


def announce(settings: ServerSettings, token: str | None, is_new: bool) -> None:
    """The token is shown when it is made, and later only at a terminal, so that it stays out of logs."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}/"
    logs.say(f"Serving {settings.folder} at {url}")
    kept = settings.own_directory / "token"
    if token is None:
        return
    if TOKEN_VARIABLE in os.environ:
        logs.say(f"In a browser, open {url}?token= followed by the value of {TOKEN_VARIABLE}.")
    elif is_new or sys.stdout.isatty():
        click.echo(f"Open {url}?token={quote(token, safe='')}")
    else:
        logs.say(f"In a browser, open {url}?token= followed by the token, which is in {kept}.")
