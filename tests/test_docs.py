import re
import runpy

import pytest
from typer.main import get_command

from benchmarks.measure import Figure
from benchmarks.page import PAGE, PAPERS, WITH_HEADLINES, renewed, tables, with_headlines
from geoload.cli.app import app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("name", ["options", "columns"])
def test_a_generated_page_is_current(name):
    expected = runpy.run_path(ROOT / "docs/refresh.py")[f"{name}_page"]()
    assert (ROOT / f"docs/reference/{name}.md").read_text("utf-8") == expected, "run `make docs`"


def links(page):
    """Return the file and the heading's anchor of each link within the repository."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_links_of_the_pages_outside_the_site_lead_to_a_file_and_its_heading():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md"):
        for file, anchor in links(page):
            assert file.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(file), f"{page.name}: {file}#{anchor}"


def test_every_picture_is_shown():
    linked = {file for page in PAGES for file, _ in links(page)}
    assert {file.resolve() for file in ROOT.glob("docs/images/*")} <= linked


def test_every_option_that_the_text_names_exists():
    flags = {
        name: {flag for option in command.params for flag in option.opts}
        for name, command in get_command(app).commands.items()
    }
    # Without a command, an option may be any command's, Dask's or pip's.
    flags[""] = set().union(
        *flags.values(), ["--help", "--host", "--nthreads", "--extra-index-url"]
    )
    for page in PAGES:
        for name, rest in re.findall(
            r"`(?:geoload ([a-z]+)|(?=--))([^`\n]*)`", page.read_text("utf-8")
        ):
            assert set(re.findall(r"--[a-z-]+", rest)) <= flags[name], f"{page.name}: {name} {rest}"


@pytest.mark.parametrize("page", WITH_HEADLINES, ids=lambda page: page.name)
def test_the_headline_figures_are_those_of_the_topics(page):
    text = page.read_text("utf-8")
    assert text == with_headlines(text), "run `make docs`"


def test_a_benchmark_renews_its_own_table_alone():
    page = PAGE.read_text("utf-8")
    new = renewed(page, "outage", [Figure("Error", "1%")], "an abacus")
    assert tables(new) == tables(page) | {"outage": {"Error": ["1%", ""]}}
    assert new.count("on an abacus") == 1


def test_every_benchmark_has_a_table():
    files = ROOT.glob("benchmarks/*.py")
    measuring = {file.stem for file in files if "\ndef figures(" in file.read_text("utf-8")}
    assert {
        name for page in (PAGE, PAPERS) for name in tables(page.read_text("utf-8"))
    } == measuring
