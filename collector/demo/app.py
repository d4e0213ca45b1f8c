"""`python -m collector.demo.app`: the web app, with the demo site and a few spiders that have already run."""

import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import click

from collector.cli import main
from collector.demo.catalogue import EDITIONS
from collector.demo.server import ADDRESS, DEFAULT_PORT, DemoSite

FOLDER = Path("demo-output", "app")
# Each spider's name, its example file, and a line more for it.
SPIDERS = {
    "delivery": ("table.yaml", "description: Delivery rates, from a table\n"),
    "news": ("news.yaml", "description: The text of each news story\nhttp: {rate: 20}\n"),
    "prices": ("watch.yaml", 'description: The shop\'s prices\nschedule: "0 7 * * *"\n'),
}
# The prices change, and then a redesign breaks their selector, so there is something to mend.
HISTORY = {"first": ["prices", "delivery", "news"], "restocked": ["prices"], "redesigned": ["prices"]}


def prepare(site: DemoSite) -> None:
    click.echo("Running the example spiders, so that there is something to look at.", err=True)
    FOLDER.mkdir(parents=True)
    for name, (example, more) in SPIDERS.items():
        text = files("collector.spiders").joinpath(example).read_text(encoding="utf-8")
        text = text.replace(f"http://{ADDRESS}:{DEFAULT_PORT}", site.url) + more
        (FOLDER / f"{name}.yaml").write_text(text, encoding="utf-8")
    for edition, names in HISTORY.items():
        site.shop = EDITIONS[edition]()
        for name in names:
            command = [sys.executable, "-m", "collector", "run", f"{name}.yaml"]
            subprocess.run(command, cwd=FOLDER, capture_output=True, check=False)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--site-port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)
@click.argument("serve_options", nargs=-1, type=click.UNPROCESSED)
def start(site_port: int, serve_options: tuple[str, ...]) -> None:
    """Serve the demo site, and the web app on demo-output/app. Other options go to `collector serve`."""
    try:
        site = DemoSite(site_port, "redesigned")
    except OSError as error:
        raise click.UsageError(
            f"The demo site cannot listen on port {site_port}: {error.strerror}. "
            "Stop what is using that port, or give --site-port."
        ) from None
    with site:
        if not FOLDER.exists():
            prepare(site)
        click.echo(f"The demo site is at {site.url}/", err=True)
        sys.argv[1:] = ["serve", str(FOLDER), *serve_options]
        main()


if __name__ == "__main__":
    start()
