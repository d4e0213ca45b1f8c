import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not all(map(shutil.which, ["sh", "curl", "jq"])), reason="it needs curl and jq")
def test_the_script_in_the_docs_crawls_a_site(api, site):
    site.pages.update({"/": "<a href='/a'>", "/a": ""})
    page = (Path(__file__).parents[2] / "docs/isoxya.md").read_text(encoding="utf-8")
    names = {"API": f"http://127.0.0.1:{api.port}", "SITE": site.url, "no_proxy": "*"}
    names |= {"PROCESSOR": f"{api.plugins.url}/data", "STREAMER": f"{api.plugins.url}/stream"}
    script = re.search("```sh\n(.*?)```", page, re.DOTALL)[1]
    crawl = json.loads(subprocess.check_output(["sh", "-ec", script], env=os.environ | names))
    assert api.ended(crawl)["pages"] == len(api.streamed(crawl)) == 2
