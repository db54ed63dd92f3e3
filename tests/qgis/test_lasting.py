"""Results on the second day: reopened, moved, edited and built upon."""

import json
import os
import shutil
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
    edit,
)

from qgis_plugin.engine import Refused
from qgis_plugin.keeping import Keeper, keep
from qgis_plugin.origins import _mark
from qgis_plugin.playing import playable
from qgis_plugin.results import Result

RELEASED = Path(__file__).parents[1] / "released"
TEMPORARY = "TEMPORARY_OUTPUT"


@pytest.fixture
def released(tmp_path):
    """A result of the first release, with its readings beside it."""
    shutil.copy(RELEASED / "readings.parquet", tmp_path)
    return shutil.copytree(RELEASED / "result", tmp_path / "winter")


@pytest.fixture
def jobs(monkeypatch):
    """Stand in for the engine: note each job's options, and give the released result."""
    asked = []

    def run_job(job, options, scratch, feedback):
        asked.append(options)
        shutil.copytree(RELEASED / "result", options["out"], dirs_exist_ok=True)
        # As from today's engine, each result has a mark of its own.
        summary = Path(options["out"], "summary.json")
        marked = json.loads(summary.read_bytes()) | {"checksums": {summary.name: uuid.uuid4().hex}}
        summary.write_text(json.dumps(marked))
        return []

    monkeypatch.setattr("qgis_plugin.job_tool.run_job", run_job)
    return asked


def named(start):
    layers = QgsProject.instance().mapLayers().values()
    (layer,) = (layer for layer in layers if layer.name().startswith(start))
    return layer


def opened(processing, folder):
    processing.runAndLoadResults("geoload:open", {"FOLDER": str(folder)})
    return named(f"Zones ({folder.name})")


def test_a_released_result_opens_in_its_styles_and_runs_are_told_apart(
    processing, released, tmp_path
):
    other = shutil.copytree(released, tmp_path / "north/winter")
    opened(processing, released)
    processing.runAndLoadResults("geoload:open", {"FOLDER": str(other)})
    names = {layer.name() for layer in QgsProject.instance().mapLayers().values()}
    labels = "Zones", "Meters by type", "Forecast per zone", "Excluded meters"
    assert names == {f"{one} ({run})" for one in labels for run in ("winter", "north/winter")}
    assert len(list(named("Meters by type (winter").getFeatures())) == 40
    alone = QgsVectorLayer(f"{released}/zones.gpkg|layername=zones")
    legend = [item.label() for item in alone.renderer().legendSymbolItems()]
    assert legend == ["Type 0: night peak", "Type 1: evening peak"]
    with pytest.raises(QgsProcessingException, match="is no geoload result"):
        opened(processing, tmp_path)


def test_opening_keeps_a_default_style_that_the_user_stored(processing, released):
    own = QgsVectorLayer(f"{released}/zones.gpkg|layername=zones")
    own.saveStyleToDatabase("mine", "", True, "")
    assert opened(processing, released).renderer().type() == "singleSymbol"


def test_a_project_with_temporary_results_survives_saving_and_moving(
    processing, jobs, select, town, tmp_path
):
    given = {"READINGS": str(RELEASED / "readings.parquet"), "METERS": str(town / "meters.gpkg")}
    outputs = dict.fromkeys(["OUT", "ZONES", "ZONE_FORECAST", "EXCLUDED"], TEMPORARY)
    folder = processing.runAndLoadResults("geoload:run", given | outputs)["OUT"]
    said, project = [], QgsProject.instance()
    bar = SimpleNamespace(pushMessage=lambda title, text, *_: said.append(text))
    keeper = Keeper(SimpleNamespace(messageBar=lambda: bar))
    (tmp_path / "here").mkdir()
    project.write(str(tmp_path / "here/study.qgz"))
    keeper.detach()
    assert ["study_geoload" in text for text in said] == [True]
    project.clear()
    shutil.rmtree(folder)
    project.read(str((tmp_path / "here").rename(tmp_path / "là 1") / "study.qgz"))

    assert [layer.isValid() for layer in project.mapLayers().values()] == [True] * 3
    zones = named("Zones (run ")
    assert zones.featureCount() == len(zones.renderer().legendSymbolItems()) == 2
    dock = select(zones, "zone = 1")
    assert [len(chart.lines) for chart in (dock.week, dock.forecast)] == [1, 1]
    assert not dock.button.isHidden()
    kept = Result.open(tmp_path / "là 1/study_geoload" / Path(folder).name)
    assert playable(kept) is named("Forecast per zone")
    processing.run("geoload:unusual", {"ZONES_LAYER": zones})
    assert jobs[-1]["readings"] == [given["READINGS"]]


def test_a_follow_on_tool_starts_with_the_zones_and_finds_their_readings(
    processing, jobs, released, tmp_path
):
    zones = opened(processing, released)
    tool = QgsApplication.processingRegistry().createAlgorithmById("geoload:unusual")
    tool.createCustomParametersWidget(None)
    assert tool.parameterDefinition("ZONES_LAYER").defaultValueForGui() == zones.id()
    processing.run(tool, {"ZONES_LAYER": zones.id()})
    assert jobs[0]["zones"] == str(released)
    assert jobs[0]["readings"] == [str(tmp_path / "readings.parquet")]

    # Another file of the same name will not do.
    summary = json.loads((released / "summary.json").read_bytes())
    (released / "summary.json").write_text(json.dumps(summary | {"read_as": {"marks": ["0"]}}))
    with pytest.raises(QgsProcessingException, match=r"readings\.parquet, which has moved or"):
        processing.run("geoload:unusual", {"ZONES_LAYER": zones})
    with pytest.raises(QgsProcessingException, match='"Zones" is empty'):
        processing.run("geoload:unusual", {})


def test_the_plugin_knows_a_large_file_by_the_engines_mark(in_engine, tmp_path):
    (file := tmp_path / "large.csv").write_bytes(os.urandom(3_000_000))
    script = "import sys; from geoload.jobs.read_as import _sources; print(*_sources(sys.argv[1:]))"
    assert _mark(file) in in_engine("-c", script, file)


def test_readings_from_a_table_layer_are_offered_again(processing, jobs, town):
    table = QgsProject.instance().addMapLayer(QgsVectorLayer(str(town / "readings.csv")))
    given = {"READINGS_LAYER": table, "METERS": str(town / "meters.gpkg"), "ZONES": TEMPORARY}
    processing.runAndLoadResults("geoload:zones", given)
    processing.run("geoload:unusual", {"ZONES_LAYER": named("Zones")})
    assert jobs[1]["readings"] == [str(town / "readings.csv")]


def test_the_sample_citys_readings_need_no_browsing_to_on_the_second_day_either(
    processing, town, tmp_path, monkeypatch
):
    city = processing.runAndLoadResults("geoload:sample", {"METERS": TEMPORARY})
    with pytest.raises(QgsProcessingException, match="is empty"):
        processing.run("geoload:zones", {"METERS": str(town / "meters.gpkg")})
    sample, project = named("Meters"), QgsProject.instance()
    sample.setSubsetString("fid <= 60")
    given = {"METERS": sample, "K": 2, "METHOD": "euclidean", "OUT": str(tmp_path / "here/city")}
    processing.runAndLoadResults("geoload:zones", given | {"ZONES": TEMPORARY})
    project.removeMapLayer(sample)
    project.write(str(tmp_path / "here/study.qgz"))
    keep(project)
    project.clear()
    shutil.rmtree(city["OUT"])
    project.read(str((tmp_path / "here").rename(tmp_path / "there") / "study.qgz"))
    assert processing.run("geoload:unusual", {"ZONES_LAYER": named("Zones")})["OUT"]


def until(done):
    deadline = time.monotonic() + 30
    while not done() and time.monotonic() < deadline:
        QgsApplication.processEvents()


def open_files(folder):
    links = (os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())
    return [link for link in links if link.startswith(str(folder))]


@pytest.mark.parametrize("succeeds", [True, False])
def test_a_result_on_the_map_is_replaced_with_none_of_its_files_open_as_windows_needs(
    processing, released, town, tmp_path, monkeypatch, succeeds
):
    from processing.gui.AlgorithmDialog import AlgorithmDialog

    zones, project, running, go_on = opened(processing, released), QgsProject.instance(), [], []
    before = {id_: layer.source() for id_, layer in project.mapLayers().items()}
    assert len(list(zones.getFeatures())) == 2
    assert open_files(released)

    def run_job(*_):
        running.append(True)
        while not go_on:
            time.sleep(0.01)
        if not succeeds:
            raise Refused("No.")
        shutil.rmtree(released)
        summary = shutil.copytree(RELEASED / "result", released) / "summary.json"
        summary.write_text(summary.read_text().replace("night peak", "storage heating"))
        return []

    monkeypatch.setattr("qgis_plugin.job_tool.run_job", run_job)
    dialog = AlgorithmDialog(QgsApplication.processingRegistry().createAlgorithmById("geoload:run"))
    given = {"READINGS": [str(town / "readings.csv")], "METERS": str(town / "meters.gpkg")}
    dialog.setParameters(given | {"OUT": str(released), "OVERWRITE": True})
    dialog.runAlgorithm()
    until(lambda: running)
    QgsApplication.processEvents()
    held = open_files(released)
    project.write(str(tmp_path / "meanwhile.qgs"))
    go_on.append(True)
    until(dialog.runButton().isEnabled)

    assert held == []
    assert {id_: layer.source() for id_, layer in project.mapLayers().items()} == before
    assert len(list(zones.getFeatures())) == 2
    legend = zones.renderer().legendSymbolItems()[0].label()
    assert legend == f"Type 0: {'storage heating' if succeeds else 'night peak'}"
    assert named("Forecast per zone").temporalProperties().isActive()
    project.read(str(tmp_path / "meanwhile.qgs"))
    assert [layer.isValid() for layer in project.mapLayers().values()] == [True] * 4


def test_merged_zones_are_stale_until_one_tool_gives_their_figures(
    processing, select, released, tmp_path, in_engine
):
    zones = opened(processing, released)
    first, second = zones.getFeatures()
    assert select(zones, "zone = 1").warning.isHidden()
    with edit(zones):
        zones.changeGeometry(first.id(), first.geometry().combine(second.geometry()))
        zones.deleteFeature(second.id())
        assert not select(zones, "zone = 1").warning.isHidden()
    dock = select(named("Meters by type"), "false")
    assert "stale" in dock.warning.text()
    assert not dock.warning.isHidden()
    with pytest.raises(QgsProcessingException, match="Update after editing zones"):
        processing.run("geoload:unusual", {"ZONES_LAYER": zones})

    outputs = {"OUT": str(tmp_path / "merged"), "ZONES": TEMPORARY}
    processing.runAndLoadResults("geoload:update", {"EDITED": zones} | outputs)
    (merged,) = named("Zones (merged)").getFeatures()
    assert (merged["name"], merged["meters"]) == ("1", 40)
    assert merged["energy_kwh"] == pytest.approx(first["energy_kwh"] + second["energy_kwh"])
    dock = select(named("Zones (merged)"), "true")
    assert dock.warning.isHidden()
    # The peak that the released result forecast for the whole area, with the same model.
    assert max(dock.forecast.lines[0].kw) == pytest.approx(49.51, abs=0.01)

    # A stored style makes the engine see no edit, and the result holds none of the paths.
    script = (
        "import json, sys, pathlib; from geoload.io.results.edits import edited;"
        "at = pathlib.Path(sys.argv[1]); print(edited(at, json.load(open(at / 'summary.json'))))"
    )
    assert in_engine("-c", script, tmp_path / "merged").strip() == "[]"
    notes = "".join(path.read_text("utf-8") for path in (tmp_path / "merged").glob("*.json"))
    assert str(tmp_path) not in notes


def test_meters_moved_in_the_table_are_taken_by_their_zone(processing, jobs, released):
    opened(processing, released)
    processing.run("geoload:update", {"EDITED": named("Meters by type")})
    assert (jobs[0]["districts"], jobs[0]["model"], jobs[0]["k"]) == ("zone", "last-week", 2)


def test_the_panel_compares_the_selected_features(processing, select, released):
    zones = opened(processing, released)
    alone = [select(zones, f"zone = {zone}").week.lines[0].kw for zone in (1, 2)]
    dock = select(zones, "true")
    assert [line.kw for line in dock.week.lines] == alone
    assert len({line.colour for line in dock.forecast.lines}) == 2
    assert "6 of 40 selected" in select(named("Meters by type"), "true").title.text()


def test_a_batch_runs_with_its_optional_outputs_left_blank(processing, jobs, town, tmp_path):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog = BatchAlgorithmDialog(
        QgsApplication.processingRegistry().createAlgorithmById("geoload:zones")
    )
    given = {"READINGS": [str(town / "readings.csv")], "METERS": str(town / "meters.gpkg")}
    outputs = [{"OUT": str(tmp_path / "a")}, {"LINKS": str(tmp_path / "links.shp")}]
    table = dialog.mainWidget()
    table.load_batch_file_3_40_version(
        {table.ROWS: [{table.PARAMETERS: given, table.OUTPUTS: one} for one in outputs]}
    )
    table.checkLoadLayersOnCompletion.setChecked(True)
    dialog.runAlgorithm()
    until(dialog.runButton().isEnabled)
    assert len(jobs) == 2
    assert named("Zones (a)").featureCount() == named("Zones (zones ").featureCount() == 2
    assert QgsVectorLayer(str(tmp_path / "links.shp")).featureCount() == 38
