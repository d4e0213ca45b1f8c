"""A spider that has changed: what changed, and a new run of it on the last run's responses."""

from collector.spider.changes import changed_parts, describe_changes
from collector.spider.definition import Spider
from collector.store.runs import Run, RunLayout, seed_files_digest

NO_BEARING_ON_RECORDS = frozenset({"name", "cache", "keep_runs"})


def change_since(run: Run, spider: Spider) -> str | None:
    """A clause that says what keeps this spider from carrying the run on."""
    if run.fingerprint == spider.fingerprint:
        return "a seed file has changed" if run.seed_files != seed_files_digest(spider) else None
    if run.layout.parts:
        details = describe_changes(run.layout.parts, spider.parts)
    else:  # format 1 knows only the names of the fields
        details = describe_changes(_field_names(run.layout), _field_names(RunLayout.of(spider)))
    return (
        f"the spider has changed ({details})" if details else "the spider, or a --var or --set, has changed"
    )


def _field_names(layout: RunLayout) -> dict[str, str]:
    return {f"the field {name}": "" for names in layout.fields.values() for name in names}


def may_change_records(run: Run, spider: Spider) -> bool:
    changed = set(changed_parts(run.layout.parts, spider.parts))
    return run.fingerprint != spider.fingerprint and not (changed and changed <= NO_BEARING_ON_RECORDS)


def reuse_responses(run: Run, last: Run) -> None:
    """Have a planned run read what the last one stored. It asks the same questions, in the same session."""
    # A mend that went wrong reads few pages, and must not cost the next attempt the others.
    fetched_by = last.number if last.seeded else last.number - 1
    run.reuses_from = fetched_by if last.reuses_from is None else last.reuses_from
    run.reuses_since = last.reuses_since or (last.times.began if last.seeded else last.previous)
    run.last.cookie_version = last.last.cookie_version
    if run.vars_digest == last.vars_digest or last.vars_digest is None:
        run.previous = last.times.previous
        run.history.watermark = last.times.watermark
