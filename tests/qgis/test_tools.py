import csv
import json
import subprocess
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsField,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from qgis_plugin.child import run_child


@pytest.fixture
def given(town):
    return {
        "READINGS": str(town / "readings.csv"),
        "METERS": str(town / "meters.gpkg"),
        "BARRIERS": [str(town / "river.gpkg")],
        "K": 2,
        "ZONES": "TEMPORARY_OUTPUT",
    }


def in_memory(path):
    layer = QgsVectorLayer(str(path)).materialize(QgsFeatureRequest())
    layer.setName("My layer")
    return QgsProject.instance().addMapLayer(layer)


def selected(layer):
    return QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)


def column(layer, name):
    layer = QgsVectorLayer(layer) if isinstance(layer, str) else layer
    return [feature[name] for feature in layer.getFeatures()]


def test_the_whole_run_writes_the_planted_streets_as_a_shapefile(processing, given, town):
    feedback, shares = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(shares.append)
    outputs = {"ZONES": str(town / "zonas é.shp"), "TYPED_METERS": str(town / "meters out.csv")}
    more = {"MODEL": "median-days", "SCORES": "TEMPORARY_OUTPUT"}
    result = processing.run("geoload:run", given | outputs | more, feedback=feedback)
    assert column(result["ZONES"], "meters") == [20] * 4
    assert [repr(zone) for zone in column(result["ZONES"], "zone")] == ["1", "2", "3", "4"]
    assert QgsVectorLayer(result["ZONES"]).crs().authid() == "EPSG:32632"
    with (town / "meters out.csv").open() as table:
        streets = Counter(
            (int(row["meter_id"]) // 20, row["zone"]) for row in csv.DictReader(table)
        )
    assert list(streets.values()) == [20] * 4
    assert 0 < max(column(result["SCORES"], "mae")) < 1
    assert "80 of 80 meters" in Path(result["REPORT"]).read_text("utf-8")
    assert Path(result["FORECAST"]).exists()
    assert shares == sorted(shares)
    assert len(shares) > 10


def test_a_selection_of_plots_and_readings_in_memory_give_a_study_of_those(processing, given, town):
    meters, river = in_memory(town / "meters.gpkg"), in_memory(town / "river.gpkg")
    meters.dataProvider().changeAttributeValues({at: {0: 7} for at in meters.allFeatureIds()})
    meters.dataProvider().renameAttributes({1: "plot"})
    meters.updateFields()
    meters.addExpressionField("'of ' || plot", QgsField("owner", QMetaType.Type.QString))
    plots = processing.run("native:buffer", {"INPUT": meters, "DISTANCE": 2, "OUTPUT": "memory:"})
    plots = QgsProject.instance().addMapLayer(plots["OUTPUT"])
    plots.setSubsetString("plot >= '020'")
    plots.selectByExpression("plot < '060'")
    readings = in_memory(town / "readings.csv")
    readings.dataProvider().renameAttributes({1: "kunde"})
    readings.updateFields()
    given |= {"READINGS": None, "READINGS_LAYER": readings, "ID_FIELD": "kunde"}
    given |= {"METERS": selected(plots), "METER_ID_COLUMN": "plot", "BARRIERS": [river]}
    outputs = dict.fromkeys(["EXCLUDED", "TYPED_METERS"], "TEMPORARY_OUTPUT")
    result = processing.run("geoload:zones", given | outputs)
    assert column(result["ZONES"], "meters") == [20, 20]
    assert sorted(column(result["TYPED_METERS"], "owner")) == [f"of {n:03}" for n in range(20, 60)]
    assert column(result["EXCLUDED"], "meter_id") == [
        f"{n:03}" for n in [*range(20), *range(60, 80)]
    ]
    types = json.loads(Path(result["OUT"], "summary.json").read_bytes())["types"]
    assert [row["meters"] for row in types] == [20, 20]


def test_a_model_opens_the_sample_city_and_inspects_its_readings(processing, tmp_path):
    model = QgsProcessingModelAlgorithm("chain")
    sample, inspect = map(QgsProcessingModelChildAlgorithm, ["geoload:sample", "geoload:inspect"])
    sample.setChildId("sample")
    inspect.setChildId("inspect")
    readings = QgsProcessingModelChildParameterSource.fromChildOutput("sample", "READINGS")
    inspect.addParameterSources("READINGS", [readings])
    report = QgsProcessingModelOutput("page")
    report.setChildId("inspect")
    report.setChildOutputName("REPORT")
    inspect.setModelOutputs({"page": report})
    model.addChildAlgorithm(sample)
    model.addChildAlgorithm(inspect)
    model.updateDestinationParameters()
    processing.run(model, {"inspect:page": str(tmp_path / "page.html")})
    assert "Step: 30 min" in (tmp_path / "page.html").read_text("utf-8")


def test_the_preset_sets_what_the_dialog_left_at_its_default(processing, given):
    result = processing.run("geoload:zones", given | {"PRESET": "paper", "BAND": 2, "GAMMA": 2})
    settings = json.loads(Path(result["OUT"], "summary.json").read_bytes())["settings"]
    assert (settings["band"], settings["gamma"], settings["zone_rule"]) == (168, 2, "strict")


def test_cancel_ends_the_engine_and_leaves_nothing(processing, given, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr("qgis_plugin.engine.run_child", run_child)
    feedback, started, start = QgsProcessingFeedback(), [], subprocess.Popen

    def noted(*command, **options):
        started.append(start(*command, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noted)

    def cancel_midway():
        while feedback.progress() < 10:
            time.sleep(0.02)
        feedback.cancel()

    threading.Thread(target=cancel_midway, daemon=True).start()
    outputs = {"ZONES": str(tmp_path / "zones.shp"), "OUT": str(tmp_path / "out")}
    tool = QgsApplication.processingRegistry().createAlgorithmById("geoload:run")
    tool.run(given | outputs, QgsProcessingContext(), feedback)
    assert feedback.isCanceled()
    assert list(tmp_path.iterdir()) == []
    assert [engine.poll() is None for engine in started] == [False]


def refusal(processing, parameters):
    with pytest.raises(QgsProcessingException) as caught:
        processing.run("geoload:zones", parameters)
    assert "Traceback" not in str(caught.value)
    return str(caught.value)


def test_bad_layers_get_one_plain_message(processing, given, town):
    meters = in_memory(town / "meters.gpkg")
    assert "Selected features only" in refusal(processing, given | {"METERS": selected(meters)})
    message = refusal(processing, given | {"METERS": in_memory(town / "river.gpkg")})
    assert message.startswith("My layer")
    meters.setCrs(QgsCoordinateReferenceSystem())
    assert '"My layer" has no CRS' in refusal(processing, given | {"METERS": meters})


def test_an_output_that_cannot_be_written_is_refused_before_the_work(processing, given, tmp_path):
    (tmp_path / "file").touch()
    outputs = {"ZONES": str(tmp_path / "file/zones.shp"), "OUT": str(tmp_path / "out")}
    assert '"Zones" cannot be written' in refusal(processing, given | outputs)
    assert not (tmp_path / "out").exists()


def test_the_engines_remedy_names_the_dialogs_parameter(processing, given, town, tmp_path):
    unitless = tmp_path / "readings.csv"
    unitless.write_text((town / "readings.csv").read_text().replace("kW", "value"))
    message = refusal(processing, given | {"READINGS": str(unitless)})
    assert 'Set "Unit", for example to k' in message
    assert "--" not in message


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("kill -9 $$", "stopped unexpectedly"),
        ("echo \"No module named 'geoload'\"; exit 1", "lacks 'geoload'"),
    ],
)
def test_a_broken_engine_is_named(processing, given, tmp_path, monkeypatch, script, expected):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    monkeypatch.setenv("GEOLOAD_PYTHON", str(python))
    message = refusal(processing, given)
    assert expected in message
    assert "Install engine" in message


def test_an_engine_of_another_version_is_refused(processing, given, monkeypatch):
    monkeypatch.setattr("qgis_plugin.engine.VERSION", "0.0.1")
    assert "This plugin is version 0.0.1, but the engine" in refusal(processing, given)


@pytest.mark.parametrize(
    ("outputs", "victim"),
    [
        ({"OUT": "out", "ZONES": "out/zones.gpkg"}, "a file of the result folder"),
        ({"ZONES": "meters.gpkg"}, "an input"),
        ({"EXCLUDED": "readings.csv"}, "an input"),
        ({"ZONES": "ogr:dbname='meters.gpkg' table=\"meters\" (geom)"}, "an input"),
        ({"ZONES": "both.gpkg", "LINKS": "./both.gpkg"}, "another output"),
        ({"ZONES": "ogr:dbname='both.gpkg' table=\"z\" (geom)", "LINKS": "both.gpkg"}, "another"),
    ],
)
def test_no_output_replaces_other_data(processing, given, town, monkeypatch, outputs, victim):
    monkeypatch.chdir(town)
    assert f"which is {victim}" in refusal(processing, given | outputs)


def test_outputs_may_go_into_the_new_result_folder(processing, given, tmp_path):
    outputs = {"OUT": str(tmp_path / "new"), "ZONES": str(tmp_path / "new/zones.shp")}
    result = processing.run("geoload:zones", given | outputs | {"UNIT": "KW", "METHOD": 3})
    assert column(result["ZONES"], "meters") == [20] * 4
    assert (
        json.loads((tmp_path / "new/summary.json").read_bytes())["settings"]["method"]
        == "euclidean"
    )
