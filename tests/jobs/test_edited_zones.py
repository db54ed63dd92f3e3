"""A result that was edited by hand never lends its old figures to the new zones."""

import re
import shutil
import sqlite3
from contextlib import closing

import geopandas as gpd
import pytest

import geoload as gl
from geoload.sample import sample_street
from tests.test_released import RESULT

QUICK = {"k": 2, "method": "euclidean"}
READINGS, METERS = sample_street()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits") / "zones"
    gl.run_zones(READINGS, METERS, **QUICK).save(folder, format="shp")
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


def merge(path, **layer):
    zones = gpd.read_file(path, **layer)
    zones.iloc[:1].set_geometry([zones.union_all()], crs=zones.crs).to_file(path, **layer)


def execute(folder, statement):
    """Edit as a program does that leaves the layer's date alone."""
    with closing(sqlite3.connect(folder / "zones.gpkg")) as database, database:
        for (name,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            database.execute(f'DROP TRIGGER "{name}"')
        database.execute(statement)


def way_forward(folder):
    with pytest.raises(gl.InputError, match="was edited") as refusal:
        gl.run_publish(folder)
    options = dict(re.findall(r'--(\w+) "?([^"` ]+)', str(refusal.value)))
    return options | {"meters": METERS} if options["meters"] == "METERS" else options


@pytest.mark.parametrize(("file", "layer"), [("zones.gpkg", {"layer": "zones"}), ("zones.shp", {})])
def test_merged_zones_are_refused_and_the_way_forward_gives_their_figures(folder, file, layer):
    merge(folder / file, **layer)
    zones = gl.run_zones(READINGS, **way_forward(folder), **QUICK).zones.zones
    assert zones["meters"].tolist() == [40]
    assert zones["peak_kw"][0] == pytest.approx(READINGS.to_frame().sum(axis=1).max())


def test_meters_that_swap_zones_are_refused_and_the_way_forward_takes_them(folder):
    execute(folder, "UPDATE meters SET zone = 3 - zone WHERE meter_id IN ('00', '39')")
    names = gl.run_zones(READINGS, **way_forward(folder), **QUICK).zones.meters["name"]
    assert names["00"] == names["38"] != names["01"] == names["39"]


@pytest.mark.parametrize("job", [gl.run_maintenance, gl.run_forecast, gl.run_unusual])
def test_every_job_refuses_them(folder, job):
    execute(folder, "DELETE FROM zones WHERE zone = 2")
    with pytest.raises(gl.InputError, match="was edited"):
        job(READINGS, folder)


def test_a_layer_beside_the_zones_is_no_edit(folder):
    METERS.to_file(folder / "zones.gpkg", layer="mine")
    assert len(gl.run_publish(folder).zones) == 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda folder: merge(folder / "zones.gpkg", layer="zones"),
        lambda folder: execute(folder, "UPDATE meters SET zone = 3 - zone"),
        lambda folder: execute(folder, "DELETE FROM zones WHERE zone = 2"),
    ],
)
def test_edits_show_in_a_result_of_the_first_release(edit, tmp_path):
    edit(shutil.copytree(RESULT, tmp_path / "old"))
    with pytest.raises(gl.InputError, match=r"edited.*--districts"):
        gl.run_publish(tmp_path / "old")


def test_zones_that_are_merged_in_python_are_refused():
    study = gl.run_zones(READINGS, METERS, **QUICK)
    study.zones.meters["zone"] = 1
    with pytest.raises(gl.InputError, match="were edited"):
        gl.run_publish(study)


def test_a_layer_in_place_of_a_folder_points_to_districts(saved):
    with pytest.raises(gl.InputError, match=r'--districts ".*zones\.shp"'):
        gl.run_maintenance(READINGS, saved / "zones.shp")
