"""Changes to a spider's text that keep the rest as it was typed: its schedule, its notices, and a copy."""

from typing import Any

from collector.spider.definition import Recipient, Spider
from collector.spider.yaml.in_place import typed_value, with_value

EVENTS = ("changed", "broken", "recovered", "always")
NOT_COPIED = ("name", "outputs", "schedule", "notify")


def read_settings(text: str, spider: Spider) -> dict[str, Any]:
    """A notice's URL is given as typed, so that what it reads from `vars` and `env` stays a template."""
    inherited = [{"url": each.url.source, "when": list(each.when)} for each in spider.notify]
    schedule = spider.schedule
    return {
        "schedule": schedule and {"cron": schedule.cron, "zone": schedule.zone},
        "notify": [_notice(entry) for entry in _typed_notices(text) or inherited],
    }


def with_settings(text: str, spider: Spider, schedule: dict[str, Any] | None, notify: list[Any]) -> str:
    """What does not differ is not written, so an inherited setting stays inherited."""
    old, notices = read_settings(text, spider), list(map(_notice, notify))
    if schedule != old["schedule"]:
        text = _with_key(text, "schedule", schedule and (schedule if schedule["zone"] else schedule["cron"]))
    if notices != old["notify"]:
        typed = _typed_notices(text)
        entries = [next((e for e in typed if _notice(e) == each), _shortest(each)) for each in notices]
        text = _with_key(text, "notify", entries)
    return text


def copy_of(text: str) -> str:
    """Without what would make it share the original's runs or outputs, or start and send by itself."""
    for key in NOT_COPIED:
        text = _with_key(text, key, None)
    return text


def _with_key(text: str, key: str, value: Any) -> str:
    whole = typed_value(text, ())
    if value or ("extends" in whole and key != "name"):  # only null takes an inherited key away
        return with_value(text, (key,), value or None)
    return with_value(text, (), {name: item for name, item in whole.items() if name != key})


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "", "null", "~") else [value]


def _typed_notices(text: str) -> list[Any]:
    return _as_list(typed_value(text, ("notify",)))


def _notice(entry: Any) -> dict[str, Any]:
    entry = entry if isinstance(entry, dict) else {"url": entry}
    when = _as_list(entry.get("when")) or Recipient.when
    return {"url": entry["url"], "when": [event for event in EVENTS if event in when]}


def _shortest(notice: dict[str, Any]) -> Any:
    return notice["url"] if set(notice["when"]) == Recipient.when else notice
