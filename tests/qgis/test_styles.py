import csv
import json
import shutil
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import mean

import pytest
from qgis.core import (
    QgsExpression,
    QgsExpressionContextUtils,
    QgsMapSettings,
    QgsProject,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDateTime

from qgis_plugin.renderers import KW_NOW, categorized, graduated
from qgis_plugin.results import Result


def drawn(layer):
    """The colour that each feature is drawn in."""
    context, renderer = QgsRenderContext.fromMapSettings(QgsMapSettings()), layer.renderer().clone()
    context.setExpressionContext(layer.createExpressionContext())
    renderer.startRender(context, layer.fields())
    colours = []
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        colours.append(renderer.symbolForFeature(feature, context).color().name())
    renderer.stopRender(context)
    return colours


def legend(layer):
    return [item.label() for item in layer.renderer().legendSymbolItems()]


def week_by_hand(town, meter_ids):
    hours = defaultdict(list)
    with (town / "readings.csv").open() as table:
        for row in csv.DictReader(table):
            if row["meter_id"] in meter_ids:
                time = datetime.fromisoformat(row["timestamp"])
                hours[24 * time.weekday() + time.hour].append(float(row["kW"]))
    return [mean(hours[hour]) * len(meter_ids) for hour in range(168)]


@pytest.mark.parametrize("name", ["ZONES", "TYPED_METERS"])
def test_a_colleague_who_opens_the_file_sees_the_reports_colours_and_words(zoned, name):
    layer = QgsVectorLayer(zoned[name])
    types = json.loads(Path(zoned["OUT"], "summary.json").read_bytes())["types"]
    assert drawn(layer) == [
        types[int(feature["type"])]["colour"] for feature in layer.getFeatures()
    ]
    assert legend(layer) == [f"Type {row['type']}: {row['description']}" for row in types]
    assert layer.attributeAliases()["zone"] == "Zone"
    assert layer.labelsEnabled() == (name == "ZONES")


def test_numbers_and_categories_are_drawn_with_a_legend_in_words(application):
    layer = QgsVectorLayer(
        json.dumps(
            {
                "type": "FeatureCollection",
                "features": [
                    {"type": "Feature", "properties": {"kw": kw}, "geometry": point}
                    for point in [{"type": "Point", "coordinates": [0, 0]}]
                    for kw in (0, 25, 60)
                ],
            }
        )
    )
    graduated("kw", "kW")(layer, None)
    assert legend(layer)[::5] == ["up to 10 kW", "over 50 kW"]
    assert len(set(drawn(layer))) == 3
    words = {0: ("#000000", "Off"), 1: ("#111111", "Absent"), None: ("#ffffff", "On")}
    categorized("kw", words)(layer, None)
    assert (legend(layer), drawn(layer)) == (["Off", "On"], ["#000000", "#ffffff", "#ffffff"])


def test_the_panel_shows_the_mean_week_of_the_readings(zoned, select, town):
    meters = QgsVectorLayer(zoned["TYPED_METERS"])
    dock = select(meters, "meter_id = '007'")
    assert dock.week.lines[0].kw == pytest.approx(week_by_hand(town, {"007"}), abs=0.01)
    assert "no forecast" in dock.note.text()
    members = {feature["meter_id"] for feature in meters.getFeatures("zone = 1")}
    dock = select(QgsVectorLayer(zoned["ZONES"]), "zone = 1")
    assert dock.week.lines[0].kw == pytest.approx(
        week_by_hand(town, members), abs=0.01 * len(members)
    )


def test_a_later_forecast_reaches_the_zones_on_the_map(zoned, select, processing, tmp_path):
    project = QgsProject.instance()
    zones, meters = (
        project.addMapLayer(QgsVectorLayer(zoned[name])) for name in ("ZONES", "TYPED_METERS")
    )
    given = {"ZONES_LAYER": zones, "MODEL": "median-days"}
    outputs = {"ZONE_FORECAST": str(tmp_path / "ahead.shp"), "OUT": str(tmp_path / "out")}
    processing.runAndLoadResults("geoload:forecast", given | outputs | {"HORIZON": "2d"})
    with (tmp_path / "out/zone_forecast.csv").open() as table:
        kw = [float(row["kw"]) for row in csv.DictReader(table) if row["zone"] == "1"]
    assert select(zones, "zone = 1").forecast.lines[0].kw == pytest.approx(kw, abs=max(kw) / 500)
    chart = select(meters, "meter_id = '007'").forecast
    assert len(chart.low) == chart.hours == 48
    assert all(low < high for low, high in zip(chart.low, chart.high, strict=True))

    (played,) = (layer for layer in project.mapLayers().values() if layer not in (zones, meters))
    assert legend(played)[0].endswith("kW per meter")
    assert played.temporalProperties().isActive()
    assert played.featureCount() == zones.featureCount()
    context = played.createExpressionContext()
    context.setFeature(next(played.getFeatures("zone = 1")))
    with (tmp_path / "out/peak_forecast.csv").open() as table:
        peak = next(float(row["peak_p50"]) for row in csv.DictReader(table) if row["key"] == "1")
    assert QgsExpression(KW_NOW).evaluate(context) == pytest.approx(peak, abs=0.001)
    settings = QgsMapSettings()
    settings.setIsTemporal(True)
    settings.setTemporalRange(week := project.timeSettings().temporalRange())
    assert week.begin().secsTo(week.end()) == 48 * 3600
    context.appendScope(QgsExpressionContextUtils.mapSettingsScope(settings))
    assert QgsExpression(KW_NOW).evaluate(context) == pytest.approx(kw[0], abs=0.001)
    context.lastScope().setVariable("map_start_time", QDateTime(week.begin()).addSecs(43 * 3600))
    assert QgsExpression(KW_NOW).evaluate(context) == pytest.approx(kw[43], abs=0.001)


def test_the_panel_says_what_is_missing(zoned, select, tmp_path):
    zones = QgsVectorLayer(zoned["ZONES"])
    assert "select a zone" in select(zones, "false").note.text()
    zones.setCustomProperty("geoload/folder", str(tmp_path / "copy"))
    zones.removeCustomProperty("geoload/way")
    assert "is gone" in select(zones, "zone = 1").note.text()
    result = Result.open(shutil.copytree(zoned["OUT"], tmp_path / "copy"))
    assert not select(zones, "zone = 1").week.isHidden()
    (result.folder / "summary.json").write_text(json.dumps(result.summary | {"zoning": "other"}))
    dock = select(zones, "zone = 1")
    assert "other zones" in dock.note.text()
    assert dock.week.isHidden()
