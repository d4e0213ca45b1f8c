"""`python -m collector.demo`: serve the demo site until interrupted."""

import threading
from contextlib import suppress

import click

from collector.demo.catalogue import EDITIONS
from collector.demo.server import DEFAULT_PORT, DemoSite


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 takes a free one.",
)
@click.option(
    "--edition",
    type=click.Choice(list(EDITIONS)),
    default="first",
    show_default=True,
    help="'restocked' changes three plants; 'redesigned' also renames the class of the prices.",
)
def serve(port: int, edition: str) -> None:
    """Serve the site that the example spiders and the tutorial crawl, on loopback."""
    try:
        site = DemoSite(port, edition)
    except OSError as error:
        raise click.UsageError(
            f"Cannot listen on port {port}: {error.strerror}. Try another --port."
        ) from None
    with site, suppress(KeyboardInterrupt):
        click.echo(f"Serving the demo site at {site.url}/ (Ctrl-C stops it)")
        threading.Event().wait()


if __name__ == "__main__":
    serve()
