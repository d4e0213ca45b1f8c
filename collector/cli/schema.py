"""collector schema"""

import click

EXAMPLES = """\b
Examples:
  collector schema > spider.schema.json
"""


@click.command("schema", epilog=EXAMPLES)
def command() -> None:
    """Print the JSON Schema of spider files, for editors."""
    from collector.spider.schema import schema_text

    click.echo(schema_text().rstrip())
