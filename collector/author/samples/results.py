"""A spider's results for a sample page, as JSON data."""

import json

from collector.author.page_result import PageResult, read_page
from collector.author.samples.file import Sample
from collector.author.samples.privacy import is_private_header, without_userinfo
from collector.model import Record, RunTimes, Visit
from collector.passwords import PasswordFilter
from collector.spider.definition import Spider


def results_of(spider: Spider, _: RunTimes, sample: Sample) -> Record:
    """Runs in a supervised process. It uses the sample's own times, so that the clock changes nothing."""
    extracted = read_page(spider, sample.run, sample.visit, sample.response, None)
    page = PageResult(sample.visit, sample.response, extracted)
    results = {
        "dataset": spider.pages[sample.visit.page_type].dataset,
        "failure": extracted.failure and {"kind": extracted.failure.kind, "error": extracted.failure.error},
        "records": page.own_records(spider),
        "links": [_request(link.visit) for link in page.links],
        "next": extracted.next and _request(extracted.next),
    }
    passwords = PasswordFilter()
    for value in spider.vars.values():  # a template may put one of them in a record
        passwords.requested(str(value))
    plain: Record = json.loads(passwords.text(json.dumps(results)))
    return plain


def _request(visit: Visit) -> Record:
    """Without the parts that a plain link does not have."""
    request = visit.request
    parts = {
        "url": without_userinfo(request.url),
        "page": visit.page_type,
        "method": None if request.method == "GET" else request.method,
        "headers": {name: value for name, value in request.headers if not is_private_header(name)} or None,
        "form": request.form,
        "json": request.json,
    }
    return {name: part for name, part in parts.items() if part is not None}
