"""Work that the server does in a process of its own: a trial, a repair, and a comparison of two runs.

The process is confined as a run is, and a page that hangs or crashes it costs only that request.
It reads its arguments as JSON on standard input, and writes its answer as JSON on standard output.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import trio

from collector import posix
from collector.confinement import RUNS
from collector.errors import CollectorError, UsageError
from collector.results.diff.changes import ChangeKind, compare_runs
from collector.server.settings import STATE_VARIABLE
from collector.server.stores import existing_store
from collector.spider.definition import Spider
from collector.spider.load import load_spider, parse_spider
from collector.store.store import Store


def trial(path: str, yaml: str, url: str | None, page: str | None) -> dict[str, Any]:
    from collector.author.trial import try_page
    from collector.author.trial_view import overview

    spider = parse_spider(yaml, path)
    return overview(spider, trio.run(try_page, spider, url, page))


def repair(path: str) -> dict[str, Any]:
    from collector.author.repair.baseline import read_baseline
    from collector.author.repair.proposal import propose_repair

    spider = load_spider(path)
    with _open_store(spider) as store:
        if store is None:
            raise UsageError(f"{spider.name} has not run yet, so there are no known values to look for.")
        baseline, known = read_baseline(store, spider)
    proposal = trio.run(propose_repair, spider, baseline, known)
    return {
        "baseline": proposal.baseline,
        "pages": proposal.pages,
        "changes": list(map(asdict, proposal.changes)),
        "unmended": list(map(asdict, proposal.unmended)),
        "diff": proposal.diff,
        "yaml": proposal.text,
    }


def changes(path: str, baseline: int, run: int, limit: int) -> dict[str, Any]:
    spider = load_spider(path, reads_seeds=False)
    found: dict[str, Any] = {kind: {"total": 0, "changes": []} for kind in get_args(ChangeKind)}
    with _open_store(spider) as store:
        runs = {each.number: each for each in store.runs()} if store else {}
        if store is None or not {baseline, run} <= runs.keys():
            raise UsageError(f"Run {baseline}, which this one was compared with, is no longer kept.")
        with compare_runs(store, spider, runs[baseline], runs[run]) as difference:
            for change in difference.changes():
                group = found[change.kind]
                group["total"] += 1
                if group["total"] <= limit:
                    fields = [{"name": name, "before": old, "after": new} for name, old, new in change.fields]
                    facts = {"dataset": change.dataset, "key": change.key, "record": change.record}
                    group["changes"].append({**facts, "fields": fields})
    return {"baseline": baseline, **found}


def _open_store(spider: Spider) -> AbstractContextManager[Store | None]:
    return existing_store(spider.name, Path(RUNS, spider.name), os.environ.get(STATE_VARIABLE))


TASKS: dict[str, Callable[..., dict[str, Any]]] = {"trial": trial, "repair": repair, "changes": changes}

if __name__ == "__main__":
    posix.exit_with_parent()
    try:
        json.dump(TASKS[sys.argv[1]](**json.load(sys.stdin)), sys.stdout)
    except CollectorError as error:
        json.dump({"msg": str(error)}, sys.stdout)
