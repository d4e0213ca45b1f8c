"""collector serve"""

import os
import sys
import threading
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from collector import logs
from collector.cli.options import programs_option, state_option
from collector.server.settings import TOKEN_VARIABLE, ServerSettings

EXAMPLES = """\b
Examples:
  collector serve --open
  collector serve spiders --port 9000 --jobs 8 --env SHOP_PASSWORD
"""


@click.command("serve", epilog=EXAMPLES)
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8420, show_default=True, type=click.IntRange(0, 65535), metavar="PORT")
@click.option(
    "--jobs", default=4, show_default=True, type=click.IntRange(1), metavar="N", help="Runs at a time."
)
@click.option("--open", "opens", is_flag=True, help="Open the web app in your browser.")
@state_option
@programs_option
@click.option("--env", multiple=True, metavar="NAME", help="Let spiders sent over HTTP read this variable.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A further name that the server goes by.")
@click.option("--no-token", is_flag=True, help="Ask for no token. Only on a loopback address.")
@click.option("--log-json", is_flag=True, help="Write logs as JSON lines.")
def command(
    folder: Path,
    env: tuple[str, ...],
    allow_host: tuple[str, ...],
    log_json: bool,
    opens: bool,
    **options: Any,
) -> None:
    """Serve the web app and the API for a folder's spiders, and run them on their schedules."""
    from collector.server.serving import serve

    logs.configure(0, log_json)
    hosts = frozenset(name.lower() for name in allow_host)

    def on_listening(settings: ServerSettings, token: str | None, is_new: bool) -> None:
        announce(settings, token, is_new)
        if opens:
            threading.Thread(target=open_app, args=(settings, token), daemon=True).start()

    settings = ServerSettings(folder.resolve(), env_names=frozenset(env), allowed_hosts=hosts, **options)
    serve(settings, on_listening)


def _url(settings: ServerSettings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port}/"


def open_app(settings: ServerSettings, token: str | None) -> None:
    """Any user can read a browser's arguments, so the token goes through a private file that redirects."""
    import webbrowser

    url = _url(settings)
    if token is not None:
        page = settings.own_directory / "open.html"
        page.touch(mode=0o600)
        redirect = f'<meta http-equiv="refresh" content="0;url={url}?token={quote(token, safe="")}">'
        page.write_text(redirect, encoding="utf-8")
        url = page.as_uri()
    if not webbrowser.open(url):
        logs.say("No browser could be started. Open the address above in one.", "warning")


def announce(settings: ServerSettings, token: str | None, is_new: bool) -> None:
    """The token is shown when it is made, and later only at a terminal, so that it stays out of logs."""
    url = _url(settings)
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
