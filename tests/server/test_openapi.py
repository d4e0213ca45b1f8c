import os
import re
import subprocess
import sys

from local_site import Reply
from served import NUMBERS, TOKEN

from collector.server.api import metrics, openapi, records, runs, spiders

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance"


def test_the_document_has_every_route():
    paths = openapi.document()["paths"]
    for route in (route for module in (metrics, openapi, records, runs, spiders) for route in module.ROUTES):
        assert paths[route.path].keys() - {"parameters"} == {
            each.lower() for each in route.methods - {"HEAD"}
        }


def test_the_routes_answer_as_the_document_says(server, project):
    """Only the routes of spiders, since the others fetch whatever address is made up for them."""
    project.spider(NUMBERS % 3, "shop.yaml")
    project.site.pages["/2"] = Reply(status=404)
    server.run("shop")
    for methods in (["GET"], ["POST", "PUT", "DELETE"]):  # the reads first, while the spider is still there
        others = {"GET", "POST", "PUT", "DELETE"}.difference(methods)
        done = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json"),
                *("--header", f"Authorization: Bearer {TOKEN}", "--seed", "1", "--max-examples", "8"),
                *("--checks", f"{CHECKS},response_schema_conformance,ignored_auth"),
                *("--phases", "examples,fuzzing", "--suppress-health-check", "all", "--no-color"),
                *("--include-path-regex", r"^/(api/spiders|api/openapi|metrics)"),
                *("--exclude-path-regex", r"/(trial|repair)"),
                *(f"--exclude-method={method}" for method in sorted(others)),
            ],
            cwd=project.folder.parent,
            env={**os.environ, "NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert int(re.search(r"Tested: (\d+)", done.stdout)[1]) >= 7
