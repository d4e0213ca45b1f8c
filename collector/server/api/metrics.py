"""/metrics, for Prometheus. Each figure is read from the stores, so a restart changes none."""

from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from collector.server.api.messages import service_of

BY_SPIDER = {
    "records": "Records of the last run that ended.",
    "failed_pages": "Failed pages of the last run that ended.",
    "last_run_ok": "1 if the last run that ended was ok, and neither shrank nor was withheld.",
    "last_run_duration_seconds": "How long the last run that ended took.",
    "last_success_timestamp_seconds": "When the last such good run ended. 0 if none is kept.",
    "spider_error": "1 if the spider's file or state cannot be read, or its last run could not go on.",
}


def metrics(request: Request) -> Response:
    service, registry = service_of(request), CollectorRegistry()
    gauges = {
        name: Gauge(f"collector_{name}", text, ["spider"], registry=registry)
        for name, text in BY_SPIDER.items()
    }
    for file in service.catalog.all():
        reports, error = service.reports.latest(file)
        ended = [report for report in reports if report["ended"]]
        good = [report for report in ended if report["ok"] and not report.get("shrank")]
        figures = {
            "spider_error": bool(file.error or error or (reports and reports[0]["error"])),
            "last_success_timestamp_seconds": datetime.fromisoformat(good[0]["ended"]).timestamp()
            if good
            else 0,
        }
        if ended:
            figures |= {name: ended[0]["stats"][name] for name in ("records", "failed_pages")}
            figures |= {"last_run_ok": ended[0] in good, "last_run_duration_seconds": ended[0]["duration"]}
        for name, figure in figures.items():
            gauges[name].labels(file.name).set(figure)
    jobs = Gauge("collector_jobs", "Runs in the server's queue.", ["state"], registry=registry)
    states = [job.state for job in service.queue.active()]
    jobs.labels("queued").set(states.count("queued"))
    jobs.labels("running").set(len(states) - states.count("queued"))
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4")


ROUTES = [Route("/metrics", metrics)]
