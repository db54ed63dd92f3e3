PYTHON ?= python3
GEOLOAD_QGIS ?= $(HOME)/.cache/geoload/qgis
GEOLOAD_OLDEST_QGIS ?= $(HOME)/.cache/geoload/qgis-3.40
QGIS_VERSION := 3.44
# Only the command line sets these: a shell's own EMAIL must not end up in the zip.
AUTHOR :=
EMAIL :=
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
LOWEST := build/lowest
# Two processes share the cores, and libraries' own threads would only wait for each other.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
TWO_PROCESSES := --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test lint bench docs site install plugin qgis test-oldest-qgis test-lowest wheels

demo: .venv/core
	$(BIN)/geoload demo --out demo --overwrite

test: .venv/dev
	$(ONE_THREAD) $(BIN)/pytest $(TWO_PROCESSES)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY=zones` runs one benchmark and keeps the other tables.
# aeon and mlforecast are only timed, and their pins would hold numpy, numba and pandas back.
bench: .venv/bench
	$(BIN)/python -m pip install --quiet --no-deps aeon==1.6.0 mlforecast==1.1.0 coreforecast==0.0.20 utilsforecast==0.2.17
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/core
	$(BIN)/python docs/refresh.py

# A broken link or anchor, a page that the index lacks or a malformed docstring fails the build.
site: .venv/docs
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning docs site

# To publish the zip, add AUTHOR=, EMAIL=, HOMEPAGE=, REPOSITORY= and TRACKER=.
plugin: .venv/dev
	$(BIN)/python scripts/package_plugin.py --author "$(AUTHOR)" --email "$(EMAIL)" \
		--homepage "$(HOMEPAGE)" --repository "$(REPOSITORY)" --tracker "$(TRACKER)"

# The QGIS in which the plugin's tests run.
qgis:
	test -x "$(GEOLOAD_QGIS)/bin/qgis_process" -a -x "$(GEOLOAD_QGIS)/bin/pytest" || \
		micromamba create --yes --quiet --prefix "$(GEOLOAD_QGIS)" --channel conda-forge qgis=$(QGIS_VERSION) pytest

test-oldest-qgis: .venv/dev
	$(MAKE) qgis QGIS_VERSION=3.40 GEOLOAD_QGIS="$(GEOLOAD_OLDEST_QGIS)"
	GEOLOAD_QGIS="$(GEOLOAD_OLDEST_QGIS)" CI=true $(ONE_THREAD) $(BIN)/pytest tests/test_qgis.py

# The lowest releases that pyproject.toml allows, but for torch, which keeps its pin.
# `make test-lowest ONLY=tests/io` runs some of the tests.
# Before 0.13, pyogrio holds Python's lock while it fetches, and so waits for ever on one test's server.
test-lowest: .venv/dev
	$(PYTHON) -m venv --clear $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --constraint constraints.txt \
		--extra boosting --extra distributed --extra pretrained pyproject.toml --output-file $(LOWEST)/pins.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/pins.txt --editable ".[dev]"
	$(ONE_THREAD) $(LOWEST)/bin/pytest $(TWO_PROCESSES) --ignore tests/test_qgis.py $(ONLY)

# Asks the package index, and downloads the wheels for Windows.
wheels: .venv/dev
	$(BIN)/python -m scripts.check_wheels

install: .venv/dev .venv/bench .venv/docs

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/dev .venv/bench .venv/docs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$(notdir $@)]"
	touch $@ .venv/core
