"""The warning for searches that may have got mixed in one session."""

from collector.results.stats import Stats
from collector.spider.definition import RequestTemplate, Seed, Spider
from collector.store.runs.run import Run

SHARED_SESSION = (
    "Several seeds sent forms or POSTs in one session, and the site set a cookie. If it keeps a search in "
    "the session, their results are mixed: give the seeds `session: own`. If not, `session: shared`."
)


def shares_searches(spider: Spider, run: Run, stats: Stats) -> bool:
    if not run.last.cookie_version:
        return False
    followed = stats.rule_links - stats.rule_skips
    senders = 0
    for index, seed in enumerate(spider.seeds):
        if seed.session is None:
            seeds = followed[f"seeds[{index}]"]
            senders += (
                seeds if _posts(seed.request) else min(seeds, _forms_sent(spider, seed, followed, seeds))
            )
    return senders > 1


def _posts(request: RequestTemplate) -> bool:
    if request.method:
        return request.method not in ("GET", "HEAD")
    return request.form is not None or request.json is not None


def _forms_sent(spider: Spider, seed: Seed, followed: dict[str, int], seeds: int) -> int:
    """By the page types that the seed led to."""
    reached, count = [seed.page], 0
    for name in reached:
        page_type = spider.pages[name]
        if (pager := page_type.pagination) and (pager.submit or pager.location in ("form", "json")):
            count += seeds
        for rule in page_type.follow:
            if rule.submit or _posts(rule.request):
                count += followed[rule.name]
            if followed[rule.name] and rule.page not in reached:
                reached.append(rule.page)
    return count
