"""What the toolbox and the dialogs show, and what they send to a stand-in for the engine."""

import json
import re
import shutil
from pathlib import Path

import pytest
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QEventLoop, Qt, QTime, QTimer

SAMPLE = Path(__file__).parents[2] / "sample_layers"
READINGS = str(SAMPLE / "readings.parquet")
Flag = Qgis.ProcessingParameterFlag


@pytest.fixture
def given(tmp_path):
    """QGIS writes to a GeoPackage that it only reads, so it gets a copy."""
    return {"READINGS": READINGS, "METERS": shutil.copy(SAMPLE / "meters.gpkg", str(tmp_path))}


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    def use(script):
        (python := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
        monkeypatch.setenv("GEOLOAD_PYTHON", str(python))

    return use


@pytest.fixture
def sent(processing, given, stand_in, tmp_path):
    """Run a tool, and return the options that the engine gets, with their files kept."""
    stand_in(f'cp "$TMPDIR"/* "{tmp_path}"; echo \'{{"error": "Sent."}}\'')

    def run(parameters, tool="zones"):
        with pytest.raises(QgsProcessingException, match=r"^Sent\.$"):
            processing.run(f"geoload:{tool}", given | parameters)
        order = (tmp_path / "job.json").read_text()
        return json.loads(re.sub(r'"[^"]*(?=/layer\d)', f'"{tmp_path}', order))["options"]

    return run


def tools():
    return QgsApplication.processingRegistry().providerById("geoload").algorithms()


def tool(name):
    return QgsApplication.processingRegistry().algorithmById(f"geoload:{name}")


def plain(name):
    inputs = (one for one in tool(name).parameterDefinitions() if not one.isDestination())
    return [one.name() for one in inputs if not one.flags() & (Flag.Advanced | Flag.Hidden)]


def layer_of(definition, rows, wkt=""):
    layer = QgsVectorLayer(definition, "My layer", "memory")
    for row in rows:
        feature = QgsFeature(layer.fields())
        feature.setAttributes(list(row))
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        layer.dataProvider().addFeature(feature)
    return QgsProject.instance().addMapLayer(layer)


def selected(layer, expression):
    layer.selectByExpression(expression)
    return QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)


def test_the_main_tool_stands_first_with_a_short_dialog(application):
    assert min(tools(), key=lambda one: (one.group(), one.displayName())).name() == "run"
    assert len(plain("run")) <= 6
    flags = [one.flags() for one in tool("run").parameterDefinitions()]
    assert sum(bool(one & Flag.Advanced) and not one & Flag.Hidden for one in flags) <= 36
    assert tool("run").destinationParameterDefinitions()[0].name() == "OUT"
    assert all(len(plain(one.name())) <= 10 for one in tools())


def test_every_tool_has_tags_and_help_in_the_words_of_qgis(application):
    for one in tools():
        texts = [one.shortHelpString(), *(each.help() for each in one.parameterDefinitions())]
        assert all([one.group(), one.tags(), *texts]), one.name()
        assert not re.findall(r"--[a-z]+|`geoload \w+|command", " ".join(texts)), one.name()


def test_capacity_offers_districts_at_once_and_a_table_as_meters(application):
    assert {"DISTRICTS", "DISTRICTS_COLUMN"} < set(plain("capacity"))
    offered = tool("capacity").parameterDefinition("METERS").dataTypes()
    assert offered == [Qgis.ProcessingSourceType.Vector]


def test_scripts_keep_their_hidden_parameters_and_typed_columns(sent):
    assert tool("zones").parameterDefinition("GAMMA").flags() & Flag.Hidden
    options = sent({"GAMMA": 2, "ID_COLUMN": "a; b", "TIME_COLUMN": 2, "METER_ID_COLUMN": "c;d"})
    names = ("gamma", "id_column", "time_column", "meter_id_column")
    assert [options[name] for name in names] == [2, ["a", "b"], ["2"], ["c", "d"]]
    assert "mapped_only" not in options


def test_what_the_main_dialog_hides_is_accepted_and_shown_in_a_step(
    sent, stand_in, processing, given
):
    assert sent({"DEVICE": "cpu"}, "run")["device"] == "cpu"
    assert not tool("forecast").parameterDefinition("DEVICE").flags() & Flag.Hidden
    stand_in('echo \'{"error": "Pass --device."}\'')
    with pytest.raises(QgsProcessingException, match=r'DEVICE in scripts, or in .*"Forecast next'):
        processing.run("geoload:run", given)


def test_a_table_layer_keeps_the_clock_and_the_offsets_of_its_stamps(sent, processing, given):
    day, time = QDate(2024, 3, 31), QTime(2, 30)
    rows = [
        ("007", QDateTime(day, time), 0.5),
        ("007", QDateTime(day, time, Qt.TimeSpec.UTC), None),
        ("008", None, 2.0),
    ]
    layer = layer_of("None?field=who:string&field=at:datetime&field=kw:double", rows)
    options = sent({"READINGS": None, "READINGS_LAYER": layer, "ID_FIELD": "who"})
    assert options["id_column"] == ["who"]
    assert Path(*options["readings"]).read_text().splitlines() == [
        "who,at,kw",
        "007,2024-03-31 02:30:00,0.5",
        "007,2024-03-31T02:30:00Z,",
        "008,,2.0",
    ]
    with pytest.raises(QgsProcessingException, match="both filled in"):
        processing.run("geoload:zones", given | {"READINGS_LAYER": layer})


def test_a_stored_table_is_read_in_place_unless_qgis_shows_other_rows(sent, given):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(given["METERS"]))
    table = {"READINGS": None, "READINGS_LAYER": layer}
    assert sent(table)["readings"] == [f"{given['METERS']}|layername=meters"]
    layer.setSubsetString("fid <= 3")
    assert len(Path(*sent(table)["readings"]).read_text().splitlines()) == 4


def test_barriers_are_a_selection_or_some_classes_of_land_use(sent, processing, given):
    rows = [("Industry", 121), ("homes", 111), ("water", 511), (None, None)]
    fields = "field=use:string&field=code:double"
    land = layer_of(f"Polygon?crs=EPSG:32632&{fields}", rows, "POLYGON ((0 0, 9 0, 9 9, 0 0))")

    def uses(parameters):
        (path,) = sent({"LAND_USE": land} | parameters)["barriers"]
        return [feature["use"] for feature in QgsVectorLayer(path).getFeatures()]

    by_use = {"LAND_USE_FIELD": "use", "LAND_USE_CLASSES": "industry; water"}
    assert uses(by_use) == ["Industry", "water"]
    assert uses({"LAND_USE_FIELD": "code", "LAND_USE_CLASSES": "121"}) == ["Industry"]
    assert uses({"LAND_USE": selected(land, "code > 500")}) == ["water"]
    for classes, message in ("works", "homes; industry; water"), ("", "Fill in all three"):
        with pytest.raises(QgsProcessingException, match=message):
            processing.run(
                "geoload:zones", given | by_use | {"LAND_USE": land, "LAND_USE_CLASSES": classes}
            )


def test_the_dialog_does_not_log_cancel_as_a_failure(processing, stand_in):
    from processing.gui.AlgorithmDialog import AlgorithmDialog

    stand_in('echo \'{"progress": 0.5, "label": "Half"}\'; while [ -e "$6" ]; do sleep .1; done')
    dialog, loop, logs = AlgorithmDialog(tool("inspect").create()), QEventLoop(), []
    dialog.setParameters({"READINGS": [READINGS]})
    dialog.runAlgorithm()
    feedback = dialog.feedback
    feedback.progressChanged.connect(lambda _: dialog.cancelButton().click())
    dialog.algorithmFinished.connect(lambda *_: (logs.append(feedback.textLog()), loop.quit()))
    QTimer.singleShot(30_000, loop.quit)
    loop.exec()
    assert "Cancelled." in logs[0]
    assert "failed" not in logs[0]
