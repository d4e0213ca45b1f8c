"""`collector processor`."""

from pathlib import Path

import click

from collector.processors.builtins.registry import BUILT_INS

EXAMPLES = """\b
Examples:
  collector processor crawler-html --port 8001
  collector processor spellchecker --port 8002 --channels 4
"""


@click.command("processor", epilog=EXAMPLES)
@click.argument("name", type=click.Choice(list(BUILT_INS)))
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option(
    "--channels", type=click.IntRange(1), default=2, show_default=True, help="Pages handled at once."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    help="Seconds for a page.",
)
def command(name: str, port: int, channels: int, timeout: float) -> None:
    """Serve a built-in processor at POST /data on loopback.

    An Isoxya engine can call it, and so can a spider's `url:` processor.
    """
    import trio

    from collector.processors.builtins.server import serve

    def announce(url: str) -> None:
        click.echo(f"Serving {name} at {url}. Ctrl-C stops it.", err=True)

    BUILT_INS[name].check_installed(Path.cwd())
    raise SystemExit(128 + trio.run(serve, name, port, channels, timeout, announce))
