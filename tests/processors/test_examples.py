"""The example spiders that use processors, on the demo site."""

import csv
import shutil
from importlib.resources import files

import pytest
from programs import require

from collector.demo.server import DemoSite
from collector.processors.builtins.dictionaries import installed


@pytest.fixture
def run_example(project):
    with DemoSite() as demo:

        def run(name, *arguments, **options):
            spider = str(files("collector.spiders") / f"{name}.yaml")
            project.run(
                "run", spider, "--var", f"base={demo.url}", "--set", "http.rate=0", *arguments, **options
            )
            return demo.url

        yield run


def test_the_link_checker_names_the_page_that_holds_a_broken_link(project, run_example):
    base = run_example("link-checker", exits=1)
    [failure] = project.json("runs/link-checker/failures.json")
    assert (failure["url"], failure["status"]) == (f"{base}/guides/pruning", 404)
    assert failure["found_on"].startswith(f"{base}/guides/")


def test_the_spellcheck_finds_the_mistakes_in_the_guides(project, run_example):
    require(shutil.which("hunspell"), "hunspell")
    require({"en_gb", "en_us"} <= installed(project.folder).keys(), "an English dictionary for hunspell")
    run_example("spellcheck", exits=1)  # the broken link
    in_guides = [record for record in project.json("misspellings.json") if "/guides/" in record["source_url"]]
    assert sum(len(record["results"]) for record in in_guides) == 3


def test_the_perl_processor_counts_words(project, run_example):
    require(shutil.which("perl"), "perl")
    run_example("word-count", "--allow-programs", exits=1)  # the broken link
    with open(project.folder / "words.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert set(project.json("runs/word-count/report.json")["fields"]) == {"crawler-html", "words"}
    assert len(rows) > 27
    assert all(int(row["words"]) > 5 and int(row["minutes"]) > 0 for row in rows)
