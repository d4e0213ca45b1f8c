"""`schedule`: a cron line, and the time zone that it is read in."""

from datetime import UTC, datetime

from collector.spider.build.context import BuildContext
from collector.spider.definition import CronSchedule
from collector.spider.hints import did_you_mean
from collector.spider.yaml.nodes import Node

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
FORM = 'Give the minute, hour, day of the month, month and weekday, as in "30 7 * * mon-fri", or "@daily".'


def build_schedule(build: BuildContext, root: Node) -> CronSchedule | None:
    if "schedule" not in root:
        return None
    node = root["schedule"]
    if isinstance(node.value, str):
        node = node.with_value({"cron": node})
    if "cron" not in node:
        return None
    line = " ".join(node.get("cron").split())
    line = NICKNAMES.get(line.lower(), line)
    if problem := _cron_problem(line):
        build.problems.add(node["cron"], f"this schedule {problem}. {FORM}")
    return CronSchedule(line, _zone(build, node["zone"]) if "zone" in node else None)


def _cron_problem(line: str) -> str | None:
    from cronsim import CronSim, CronSimError

    if len(line.split()) != 5:
        return "does not have five parts"
    try:
        first = next(CronSim(line, datetime(2024, 1, 1, tzinfo=UTC)), None)
    except CronSimError as error:
        return f"has a {str(error).lower()}"
    return None if first else "never comes"


def _zone(build: BuildContext, node: Node) -> str:
    import zoneinfo

    name = str(node.value)
    try:
        return zoneinfo.ZoneInfo(name).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = sorted(zoneinfo.available_timezones())
    spelled = name.casefold().replace(" ", "_")
    if same := next((zone for zone in known if zone.casefold() == spelled), None):
        return same
    city = next((zone for zone in known if zone.casefold().endswith(f"/{spelled}")), None)
    hint = f' Did you mean "{city}"?' if city else did_you_mean(name, known)
    build.problems.add(node, f'"{name}" is not a time zone.{hint or " Give one such as Europe/London."}')
    return name
