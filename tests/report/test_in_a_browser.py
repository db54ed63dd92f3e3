import base64

import numpy as np
import pytest

import geoload as gl
from tests.builders import town
from tests.report.browser import chromium

HOSTILE = '</title><img src="x" onerror="document.title = 1">'
SOUTH_WEST = 'a[href="#zone-1"] path'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The town as four districts. An evening home and a night home have moved to one point."""
    table, meters, river = town(days=8)
    meters["ward"] = np.repeat([HOSTILE, "East", "North", "North-east"], 20)
    meters.loc[21, "geometry"] = meters.geometry[19]
    out = tmp_path_factory.mktemp("report") / "out"
    gl.run_zones(table, meters, river, k=2, method="euclidean", districts="ward").save(out)
    return out / "report.html"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def page(browser, report):
    browser.open(report)
    browser.value("document.querySelector('.map').scrollIntoView()")
    yield browser
    asked = {one["request"]["url"] for one in browser.reported("Network.requestWillBeSent")}
    assert {url for url in asked if not url.startswith("data:")} == {report.as_uri()}
    assert browser.reported("Runtime.exceptionThrown") + browser.reported("Log.entryAdded") == []


def chosen(page):
    return page.value("document.querySelector('.chosen').innerText")


def test_a_click_on_a_zone_shows_its_sentence_and_curves(page):
    assert chosen(page) == ""
    page.click('a[href="#zone-2"] path')
    assert "East peaks at" in chosen(page)
    assert "Load duration" in chosen(page)
    assert page.box(".chosen .own")[2] > 500
    page.click(SOUTH_WEST)
    assert chosen(page).startswith(f"{HOSTILE}: 20 meters")
    assert page.value("document.title") == "Load types and districts"


def test_the_map_zooms_at_the_pointer_and_follows_a_drag(page):
    x, y, width = page.box(SOUTH_WEST)
    bar = page.value("document.querySelector('.bar').innerText")
    for _ in range(4):
        page.mouse("mouseWheel", x, y, deltaX=0, deltaY=-100, modifiers=2)
    page.value("new Promise(requestAnimationFrame)")
    assert page.box(SOUTH_WEST) == pytest.approx((x, y, 4 * width), abs=4)
    assert page.value("document.querySelector('.bar').innerText") != bar

    page.drag(x, y, right=60, down=-40)
    assert page.box(SOUTH_WEST)[:2] == pytest.approx((x + 60, y - 40), abs=4)
    assert chosen(page) == ""

    page.click('[aria-label="Show all"]')
    assert page.box(SOUTH_WEST) == pytest.approx((x, y, width), abs=0.5)
    page.click('[aria-label="Zoom in"]')
    assert page.box(SOUTH_WEST)[2] == pytest.approx(2 * width, abs=1)


def test_two_meters_at_one_point_both_show(page):
    slices = "[...document.querySelectorAll('.pie path')].map(one => one.getAttribute('fill'))"
    assert len(set(page.value(slices))) == 2
    assert 8 < page.box(".above use")[2] < 20
    dots = "[...document.querySelectorAll('.dots')].map(one => one.getAttribute('d')).join()"
    assert page.value(dots).count("M") == 78


def test_without_scripts_it_prints_the_map_every_curve_and_every_picture(browser, report):
    browser.open(report, scripts=False)
    browser.call("Emulation.setEmulatedMedia", media="print")
    widths = "[...document.querySelectorAll('{}')].map(one => one.getBoundingClientRect().width)"
    try:
        for selector, number in {".zone": 4, ".own": 8, ".area": 8}.items():
            assert sum(width > 50 for width in browser.value(widths.format(selector))) == number
        assert browser.value(widths.format(".buttons")) == [0]
        assert min(browser.value(widths.format(".weeks [vector-effect]"))) > 500
        assert base64.b64decode(browser.call("Page.printToPDF")["data"]).startswith(b"%PDF")
    finally:
        browser.call("Emulation.setEmulatedMedia", media="")
