"""Libraries that only some spiders need, and that a plain install leaves out."""

from importlib.util import find_spec

from collector.errors import UsageError


def require_extra(extra: str, module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UsageError(
            f"{purpose} needs the {extra} extra, collector[{extra}]. Install it with "
            f'pip install ".[{extra}]" in collector\'s folder, or with pip install {module}.'
        )
