"""A spider that has changed: what changed, and a new run of it on the last run's responses."""

from collector.spider.changes import changed_parts, describe_changes
from collector.spider.definition import Spider
from collector.store.runs.run import Run, RunLayout, seed_files_digest

NO_BEARING_ON_RECORDS = frozenset({"name", "cache", "keep_runs"})


def change_since(run: Run, spider: Spider) -> str | None:
    """A clause that says what keeps this spider from carrying the run on."""
    if run.fingerprint == spider.fingerprint:
        return "a seed file has changed" if run.seed_files != seed_files_digest(spider) else None
    if run.layout.parts:
        details = describe_changes(run.layout.parts, spider.parts)
    else:
        details = describe_changes(_layout_parts(run.layout), _layout_parts(RunLayout.of(spider)))
    if details:
        return f"the spider has changed ({details})"
    unknown = " (an earlier version of collector began the run, and did not record its parts)"
    return "the spider, or a --var or --set, has changed" + ("" if run.layout.parts else unknown)


def _layout_parts(layout: RunLayout) -> dict[str, str]:
    """All that format 1 knows of a run's spider."""
    parts = {f"the page type {name}": "" for name in layout.fields}
    parts |= {f"the field {name}": "" for names in layout.fields.values() for name in names}
    parts |= {f"the key of {name}": str(each.key) for name, each in layout.datasets.items() if each.key}
    parts |= {f"the processor {tag}": "" for tag in layout.tags}
    return parts | {"incremental": str(layout.incremental)}


def may_change_records(run: Run, spider: Spider) -> bool:
    changed = set(changed_parts(run.layout.parts, spider.parts))
    return run.fingerprint != spider.fingerprint and not (changed and changed <= NO_BEARING_ON_RECORDS)


def reuse_responses(run: Run, last: Run) -> None:
    """Have a planned run read what the last one stored. It asks the same questions, in the same session."""
    # A mend that went wrong reads few pages, and must not cost the next attempt the others.
    fetched_by = last.number if last.has_begun else last.number - 1
    run.reuses_from = fetched_by if last.reuses_from is None else last.reuses_from
    run.reuses_since = last.reuses_since or (last.times.began if last.has_begun else last.previous)
    run.last.cookie_version = last.last.cookie_version
    if run.vars_digest == last.vars_digest or last.vars_digest is None:
        run.previous = last.times.previous
        run.history.watermark = last.times.watermark
