PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: help app demo run test lint test-opensearch bench bench-browser bench-scale bench-workers bench-server clean

help:  ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

app: $(VENV)/.installed  ## Open the web app, with the demo site and a few spiders
	@$(BIN)/python -m collector.demo.app --open $(ARGS)

demo: $(VENV)/.installed  ## Crawl the bundled shop and show what that wrote
	@$(BIN)/python -m collector.demo.tour

run: $(VENV)/.installed  ## Run a spider: make run SPIDER=path [ARGS="-o out.csv"]
	@test -n "$(SPIDER)" || { echo "Name a spider: make run SPIDER=path/to/spider.yaml" >&2; exit 2; }
	@$(BIN)/collector run "$(SPIDER)" $(ARGS)

test: $(VENV)/.installed-dev  ## Run the tests
	$(BIN)/python -m pytest -n 3 $(ARGS)

lint: $(VENV)/.installed-dev .ci/web/node_modules  ## Run ruff, strict mypy, and tsc and Biome on the web app (needs node)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm --prefix .ci/web run --silent lint

test-opensearch: $(VENV)/.installed-dev  ## Test the elasticsearch output against a real OpenSearch
	$(BIN)/python -m pytest tests/opensearch/check_*.py

bench: $(VENV)/.installed-bench  ## Time collector, Scrapy and Crawlee on one site (needs nginx)
	$(BIN)/python -m benchmarks.peers $(ARGS)

bench-browser: $(VENV)/.installed-bench  ## Time collector and scrapy-playwright, and watch memory (needs Chromium)
	$(BIN)/python -m benchmarks.browser $(ARGS)

bench-scale: $(VENV)/.installed  ## Measure time and memory at a million URLs (needs nginx)
	$(BIN)/python -m benchmarks.scale $(ARGS)

bench-workers: $(VENV)/.installed-postgres  ## Time one process against four (needs PostgreSQL)
	$(BIN)/python -m benchmarks.distributed $(ARGS)

bench-server: $(VENV)/.installed  ## Time the server's answers with a million records (needs nginx)
	$(BIN)/python -m benchmarks.server $(ARGS)

clean:  ## Remove the virtual environment and what builds and the demo left
	rm -rf $(VENV) build dist *.egg-info demo-output .mypy_cache .pytest_cache .ruff_cache .ci/web/node_modules

.ci/web/node_modules: .ci/web/package-lock.json
	npm --prefix .ci/web ci --silent --no-audit --no-fund
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable . >&2
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]" >&2
	@touch $@ $(VENV)/.installed
