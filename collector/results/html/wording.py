"""Numbers and times as the report words them."""

from datetime import UTC, datetime

GLUE = "\u00a0"  # keeps a unit on the line of its number


def percent(share: float) -> str:
    """Only all reads as 100%, and only none as 0%."""
    if 0 < share < 0.01:
        return "<1%"
    if 0.99 < share < 1:
        return ">99%"
    return f"{share:.0%}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{round(seconds, 2 if seconds < 1 else 1):g}{GLUE}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "min")] if hours else [(minutes, "min"), (rest, "s")]
    return " ".join(f"{amount:,}{GLUE}{unit}" for amount, unit in parts if amount)


def rate(per_second: float) -> str:
    return f"{per_second:,.0f}" if per_second >= 10 else f"{per_second:.2g}"


def moment(iso: str) -> str:
    time = datetime.fromisoformat(iso).astimezone(UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"
