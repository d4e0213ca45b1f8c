"""The line to type next, with the options that this command was given, and without its secrets."""

import re
import shlex
from collections.abc import Mapping

import click

from collector.fetch.auth.secret_vars import SecretVars

CRAWLING = ("run", "resume", "replay")
WRITING = (*CRAWLING, "publish")
SECRET_SETTING = re.compile(r"auth\b|login\b|notify\b|http\.(headers|proxy)\b|http$|outputs\b|processors\b")
SECRET_VAR = re.compile(r"token|secret|passw|api.?key|credential", re.IGNORECASE)
PASSWORD = re.compile(r"(://[^/:@]*:).*(?=@)|([?&]password=)[^&]*")


def without_password(text: str) -> str:
    return PASSWORD.sub(lambda match: f"{match[1] or match[2]}***", text)


def secret_vars() -> SecretVars:
    return SecretVars(click.get_current_context().meta["spider"])


def next_command(name: str, *rest: str, settings: Mapping[str, str] | None = None) -> str:
    given = click.get_current_context().params
    credentials = secret_vars().names
    words = ["collector", name, str(given["file"])]
    for option, values, secret in (
        ("--var", given["variables"], lambda key: key in credentials or SECRET_VAR.search(key)),
        ("--set", {**given["settings"], **(settings or {})}, SECRET_SETTING.match),
    ):
        for key, value in values.items():
            words += [option, f"{key}={'***' if secret(key) else without_password(value)}"]
    for option, value in (("--dir", given.get("directory")), ("--state", given.get("state"))):
        words += [option, without_password(str(value))] if value and name != "try" else []
    if name in (*WRITING, "export") and click.get_current_context().info_name in WRITING:
        words += [word for output in given["outputs"] for word in ("-o", without_password(output))]
    if name in CRAWLING and given.get("allow_programs"):
        words.append("--allow-programs")
    return shlex.join([*words, *rest])
