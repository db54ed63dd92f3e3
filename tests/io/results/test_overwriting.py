"""What a user changed, or gave as input, outlives a run."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing
from dataclasses import dataclass

import pandas as pd
import pyogrio
import pytest

import geoload as gl
from geoload.cli.engine import serve
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.job_list import JOBS
from geoload.jobs.options import Settings
from tests.builders import town
from tests.test_released import READINGS, RESULT

METERS = town(days=1)[1][:3]


@dataclass(frozen=True, eq=False, repr=False)
class Small(Result):
    published: bool = False

    def contents(self):
        files = {"types.csv": pd.DataFrame({"type": [0]}), "outage.gpkg": METERS}
        return Contents("", [], (), {"published": self.published}, files, {"meters": METERS})


def save(out, published=False, format="shp"):
    Small(Settings(), published).save(out, overwrite=True, format=format)


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def out(tmp_path):
    save(tmp_path / "out")
    return tmp_path / "out"


def note_in_summary(out):
    summary = json.loads((out / "summary.json").read_bytes())
    (out / "summary.json").write_text(json.dumps(summary | {"note": "mine"}))


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("zones.gpkg", lambda out: METERS.to_file(out / "zones.gpkg", layer="mine")),
        ("outage.gpkg", lambda out: METERS.assign(mine=1).to_file(out / "outage.gpkg")),
        ("meters.shp", lambda out: METERS[:2].to_file(out / "meters.shp")),
        ("types.csv", lambda out: (out / "types.csv").write_text("type\n1\n")),
        ("summary.json", note_in_summary),
    ],
)
def test_an_edit_stops_the_run_before_it_reads_anything(out, name, edit):
    edit(out)
    before = files_of(out)
    with pytest.raises(gl.InputError, match=f"{name}.*changed since"):
        JOBS["inspect"].execute(readings="absent.csv", out=out, overwrite=True)
    with pytest.raises(gl.InputError, match="changed since"):
        save(out)
    assert files_of(out) == before


def test_an_edit_counts_while_the_gis_still_has_the_file_open(out):
    with closing(sqlite3.connect(out / "zones.gpkg")) as gis:
        gis.executescript("PRAGMA journal_mode = WAL; DELETE FROM meters WHERE fid = 1")
        with pytest.raises(gl.InputError, match="changed since"):
            save(out)


def test_opening_and_styling_are_no_edits_and_the_style_stays(out):
    style = pd.DataFrame({"f_table_name": ["meters"], "styleQML": ["<qgis/>"]})
    pyogrio.write_dataframe(style, out / "zones.gpkg", layer="layer_styles")
    with closing(sqlite3.connect(out / "zones.gpkg")) as gis:
        gis.execute("PRAGMA journal_mode = WAL")
    save(out)
    save(out)
    assert pyogrio.read_dataframe(out / "zones.gpkg", layer="layer_styles").equals(style)


def test_a_rerun_gives_the_same_bytes_on_any_day(out):
    before = files_of(out)
    save(out)
    assert files_of(out) == before
    assert list(before["meters.dbf"][1:4]) == [70, 1, 1]


def test_the_journal_of_a_users_own_geopackage_stays(out):
    (out / "meters.gpkg-wal").write_text("mine")
    save(out)
    assert (out / "meters.gpkg-wal").read_text() == "mine"


def test_no_input_option_of_any_job_can_lose_its_file(out):
    for job in JOBS.values():
        for option in (option for option in job.settings.options() if option.is_input):
            path = out if option.kind == "folder" else out / "meters.shp"
            with pytest.raises(gl.InputError, match=r"this run's input|private result"):
                job.execute(**{option.name: path}, out=out, overwrite=True)


@pytest.mark.parametrize(
    "given",
    [{"meters": "out/zones.gpkg|layername=meters"}, {"readings": ["o*/*.csv"]}, {"meters": "link"}],
)
def test_an_input_is_known_under_any_of_its_names(out, monkeypatch, given):
    monkeypatch.chdir(out.parent)
    (out.parent / "link").symlink_to(out / "zones.gpkg")
    with pytest.raises(gl.InputError, match="this run's input"):
        JOBS["zones"].execute(**given, out=out, overwrite=True)


def test_the_engine_guards_the_files_behind_the_layers_that_qgis_exports(out, capsys, monkeypatch):
    monkeypatch.setattr("geoload.cli.engine._interrupt_when_gone", lambda order: None)
    options = {"out": str(out), "overwrite": True, "originals": [str(out / "meters.shp")]}
    order = out.with_name("job.json")
    order.write_text(json.dumps({"version": gl.__version__, "job": "zones", "options": options}))
    assert serve(order) == 2
    assert "this run's input" in capsys.readouterr().out


def test_readings_that_a_user_put_in_the_folder_are_read_and_stay(out):
    town(days=1)[0].to_csv(out / "mine.csv", index=False)
    JOBS["inspect"].execute(readings=out / "mine.csv", out=out, overwrite=True)
    assert len(pd.read_csv(out / "mine.csv")) == 80 * 24


def test_python_does_not_save_over_the_zones_that_it_used(tmp_path):
    zones = shutil.copytree(RESULT, tmp_path / "zones")
    with pytest.raises(gl.InputError, match="this run's input"):
        gl.run_maintenance(READINGS, zones).save(zones, overwrite=True)
    assert files_of(zones) == files_of(RESULT)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_private_folder_and_file_stay_private(tmp_path):
    (out := tmp_path / "out").mkdir(mode=0o700)
    save(out)
    (out / "types.csv").chmod(0o600)
    save(out)
    assert [stat.S_IMODE(p.stat().st_mode) for p in (out, out / "types.csv")] == [0o700, 0o600]


def test_nothing_private_gets_into_a_published_folder(tmp_path):
    save(public := tmp_path / "public", published=True)
    for out in (public, public / "inside"):
        with pytest.raises(gl.InputError, match="published result"):
            save(out)
        with pytest.raises(gl.InputError, match="published result"):
            JOBS["inspect"].execute(readings="absent.csv", out=out, overwrite=True)
    save(public, published=True)
