PYTHON ?= python3
GEOLOAD_QGIS ?= $(HOME)/.cache/geoload/qgis
# Only the command line sets these: a shell's own EMAIL must not end up in the zip.
AUTHOR :=
EMAIL :=
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint bench docs site install plugin qgis

demo: .venv/core
	$(BIN)/geoload demo --out demo --overwrite

# Two processes share the cores, and libraries' own threads would only wait for each other.
test: .venv/dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY=zones` runs one benchmark and keeps the other tables.
# aeon is only timed, and its pins would hold numpy, numba and pandas back.
bench: .venv/bench
	$(BIN)/python -m pip install --quiet --no-deps aeon==1.6.0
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
		micromamba create --yes --quiet --prefix "$(GEOLOAD_QGIS)" --channel conda-forge qgis=3.44 pytest

install: .venv/dev .venv/bench .venv/docs

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/dev .venv/bench .venv/docs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$(notdir $@)]"
	touch $@ .venv/core
