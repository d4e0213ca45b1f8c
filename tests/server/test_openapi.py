import os
import re
import subprocess
import sys
from pathlib import Path

from local_site import Reply
from served import NUMBERS, TOKEN, Served

from collector.server.api import metrics, openapi, records, runs, spiders

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance"
WITHOUT_NETWORK = [sys.executable, str(Path(__file__).with_name("without_network.py"))]
FETCHING = r"/(trial|repair|picker/drafts)$"  # these fetch an address while they answer


def test_the_document_has_every_route():
    paths = openapi.document()["paths"]
    for route in (route for module in (metrics, openapi, records, runs, spiders) for route in module.ROUTES):
        assert paths[route.path].keys() - {"parameters"} == {
            each.lower() for each in route.methods - {"HEAD"}
        }


def test_the_routes_answer_as_the_document_says(project):
    """What is made up may name any address, so this server starts no job, and can open no connection."""
    project.spider(NUMBERS % 3, "shop.yaml")
    project.site.pages["/2"] = Reply(status=404)
    project.run("run", "shop.yaml", exits=1)
    reads, writes = ["GET"], ["POST", "PUT", "PATCH", "DELETE"]
    with Served(project.folder, command=WITHOUT_NETWORK) as server:
        for others in (writes, reads):  # the reads first, while the spider is still there
            done = subprocess.run(
                [
                    *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json"),
                    *("--header", f"Authorization: Bearer {TOKEN}", "--seed", "1", "--max-examples", "5"),
                    *("--checks", f"{CHECKS},response_schema_conformance,ignored_auth"),
                    *("--phases", "examples,fuzzing", "--suppress-health-check", "all", "--no-color"),
                    *("--exclude-path-regex", FETCHING, "--max-redirects", "0"),
                    *(f"--exclude-method={method}" for method in others),
                ],
                cwd=project.folder.parent,
                env={**os.environ, "NO_PROXY": "127.0.0.1"},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stdout + done.stderr
            assert int(re.search(r"Tested: (\d+)", done.stdout)[1]) >= 20
