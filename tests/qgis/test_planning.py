import csv

import pytest
from qgis.core import QgsProject, QgsVectorLayer


@pytest.fixture
def zoned(zoned):
    return zoned["OUT"]


@pytest.mark.parametrize(
    ("tool", "output", "features"),
    [
        ("maintenance", "BEST_WINDOW", 2),
        ("outage", "OUTAGE", 80),
        ("addresses", "ESTIMATES", 80),
        ("hotspots", "HOTSPOTS", 80),
        ("confidence", "METER_CONFIDENCE", 80),
        ("compare", "METER_CHANGES", 80),
        ("publish", "PUBLIC_ZONES", 2),
    ],
)
def test_a_planners_tool_gives_a_layer_with_a_legend(
    processing, town, zoned, tmp_path, tool, output, features
):
    meters = str(town / "meters.gpkg")
    given = {"READINGS": str(town / "readings.csv"), "METERS": meters, "ADDRESSES": meters}
    given |= {"ZONES": zoned, "BEFORE": zoned, "AFTER": zoned, "REFITS": 5}
    given |= {"AREA": f"{zoned}/zones.gpkg|layername=zones"}
    given |= {"START": "2024-01-25 18:00", "END": "2024-01-25 20:00"}
    result = processing.run(f"geoload:{tool}", given | {output: str(tmp_path / "layer.shp")})
    layer = QgsVectorLayer(result[output])
    assert layer.featureCount() == features
    assert all(item.label() for item in layer.renderer().legendSymbolItems())
    assert tool != "publish" or zoned not in (tmp_path / "layer.qml").read_text("utf-8")


def loaded(processing, tool, output, given):
    result = processing.runAndLoadResults(f"geoload:{tool}", given | {output: "TEMPORARY_OUTPUT"})
    layer = QgsProject.instance().mapLayer(result[output])
    assert layer.featureCount() == 80
    assert all(item.label() for item in layer.renderer().legendSymbolItems())
    return layer


def test_the_panel_holds_a_meters_load_against_its_rating(
    processing, select, town, zoned, tmp_path
):
    rows = [(f"{number:03}", 2) for number in range(80)]
    with (tmp_path / "rated.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("meter_id", "rating_kw"), *rows])
    given = {"ZONES": zoned, "METERS": str(tmp_path / "rated.csv"), "RATING_COLUMN": "rating_kw"}
    dock = select(loaded(processing, "capacity", "LOADING", given), "meter_id = '007'")
    with (town / "readings.csv").open() as table:
        peak_kw = max(float(row["kW"]) for row in csv.DictReader(table) if row["meter_id"] == "007")
    assert dock.loading.loadings[0][0] == pytest.approx(peak_kw / 2)
    assert f"{peak_kw / 2:.0%} of its rating of 2.00 kW" in dock.facts.text()
    assert set(dock.week.lines[1].kw) == {2}


def test_the_panel_holds_an_unusual_customer_against_its_zone(processing, select, zoned):
    layer = loaded(processing, "unusual", "UNUSUAL", {"ZONES": zoned})
    dock = select(layer, "rank = 1")
    assert layer.selectedFeatures()[0]["evidence"] in dock.facts.text()
    own, usual = dock.week.lines
    # The town's neighbours differ by noise alone.
    assert own.kw != usual.kw
    assert sum(own.kw) == pytest.approx(sum(usual.kw), rel=0.1)
