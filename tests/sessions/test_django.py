"""The cookbook's recipes: the login against a real Django admin, and the searches against a register."""

import subprocess
import sys
from pathlib import Path

import pytest
import trustme
from members import PASSWORD, Members

HERE = Path(__file__).parent
SPIDERS = HERE.parents[1] / "spiders"


@pytest.fixture(params=["http", "https"])
def django_url(request, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
    command = [sys.executable, HERE / "django_site.py", tmp_path / "django.db"]
    command += [tmp_path / "site.pem"] if request.param == "https" else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield server.stdout.readline().strip()
        server.kill()


def test_the_admin_is_read_through_an_expiry(project, django_url):
    command = ["run", str(SPIDERS / "members.yaml"), "--var", f"base={django_url}", "--set", "http.rate=0"]
    command += ["--set", f"http.ca_bundle={project.folder / 'ca.pem'}", "-o", "users.json"]
    refused = project.run(*command, env={"SHOP_USER": "ann", "SHOP_PASSWORD": "not-the-one"}, exits=3)
    assert "Please enter the correct username and password" in refused.stderr
    project.run(*command, env={"SHOP_USER": "ann", "SHOP_PASSWORD": PASSWORD})
    names = [record["name"] for record in project.records("users.json")]
    assert names == ["ann", *(f"user{number:03}" for number in range(250))]
    assert project.json("runs/members/report.json")["warnings"] == []


def test_the_register(project, site):
    Members(site, private=False)
    settings = ["--var", f"base={site.url}", "--set", "http.rate=0", "-o", "hits.json"]
    project.run("run", str(SPIDERS / "register.yaml"), *settings)
    hits = [{"name": name, "entry": f"{name} {page}"} for name in ("Ash", "Elm", "Oak") for page in (1, 2, 3)]
    assert project.records("hits.json") == hits
