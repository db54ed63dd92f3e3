import os
import pickle
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from pyogrio.errors import DataLayerError
from typer.testing import CliRunner

from geoload import InputError, io
from geoload.cli.app import app
from geoload.cli.running import temporary_room
from geoload.core import blocks
from geoload.io.results import cache, cache_entry, input_files
from geoload.io.results.files import write_layer
from geoload.io.results.folder import check_free, result_folder
from geoload.jobs import inputs, kept_readings
from geoload.jobs.shared_options import WithReadings
from geoload.prepare import repair
from tests.builders import town
from tests.io.results.test_folder import save


def export(path, level=1.0, suffix=""):
    times = pd.date_range("2024-03-25", periods=500, freq="30min").strftime("%Y-%m-%dT%H:%M")
    kw = level + np.arange(500) % 48 / 64
    meters = [
        pd.DataFrame({"meter": name, "time": times + suffix, "kW": kw}) for name in ("07", "é")
    ]
    pd.concat(meters).drop(index=[30, 31]).to_csv(path, index=False)
    return path


def load(path, **options):
    return inputs.load(WithReadings.of(readings=path, **options)).repaired()


def first_kw(repaired):
    return repaired.raw.to_frame().iloc[0, 0]


def end_the_run():
    while cache._leases:
        cache._leases.popitem()[1].release()


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOLOAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "SMALLEST_INPUT_BYTES", 0)
    return cache.location()


@pytest.fixture
def file(tmp_path):
    return export(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("suffix", "timezone"), [("", None), ("Z", None), ("+05:30", None), ("Z", "Europe/London")]
)
def test_a_second_run_gets_the_same_without_the_work(root, tmp_path, monkeypatch, suffix, timezone):
    file = export(tmp_path / "a.csv", suffix=suffix)
    fresh = repair(io.read_readings(file, timezone=timezone))
    load(file, timezone=timezone)
    monkeypatch.setattr(io, "read_readings", None)
    monkeypatch.setattr(kept_readings, "repair", None)
    again = load(file, timezone=timezone)
    pd.testing.assert_frame_equal(again.repairs, fresh.repairs)
    for got, wanted in [
        (again.readings, fresh.readings),
        (again.measured, fresh.measured),
        (again.raw, fresh.raw),
    ]:
        sent = pickle.loads(pickle.dumps(got.parts[0]))
        pd.testing.assert_frame_equal(sent.load(), wanted.to_frame(), check_exact=True)
        assert (got.step, got.notes, got.faults) == (wanted.step, wanted.notes, wanted.faults)
        assert [*map(vars, [*got.notes, *got.faults.values()])] == [
            *map(vars, [*wanted.notes, *wanted.faults.values()])
        ]
    assert os.name == "nt" or root.stat().st_mode & 0o777 == 0o700


def test_changed_content_options_or_code_reuse_nothing(root, file, monkeypatch):
    before = file.stat()
    assert first_kw(load(file)) == 1
    os.utime(export(file, 2.0), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert first_kw(load(file)) == 2
    assert load(file, stamp="end").raw.times[0] == pd.Timestamp("2024-03-24 23:30")
    monkeypatch.setattr(cache, "_code", lambda: ["another version"])
    load(file)
    assert len(cache.entries(root)) == 8


@pytest.mark.skipif(os.name == "nt", reason="Windows does not tell when a file was changed")
def test_an_old_file_is_opened_again_only_once_it_has_changed(root, file, monkeypatch):
    monkeypatch.setattr(input_files, "TICK_NS", 0)
    before = file.stat()
    load(file)
    with monkeypatch.context() as patch:
        patch.setattr(input_files, "digest", None)
        assert first_kw(load(file)) == 1
    os.utime(export(file, 2.0), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert first_kw(load(file)) == 2


def test_rows_that_are_still_in_a_databases_log_are_not_missed(root, file, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "readings.sqlite")) as database:
        pd.read_csv(file).to_sql("readings", database, index=False)
        database.execute("PRAGMA journal_mode = WAL")
        assert first_kw(load(path)) == 1
        database.execute("UPDATE readings SET kW = kW + 1").connection.commit()
        assert first_kw(load(path)) == 2


def test_a_file_that_changes_while_it_is_read_is_not_kept(root, file, monkeypatch):
    read = io.read_readings
    monkeypatch.setattr(io, "read_readings", lambda *_, **__: read(export(file, 20.0)))
    load(file)
    assert cache.entries(root) == []


@pytest.mark.parametrize("name", ["raw-0.f32", "raw.json", "entry.json"])
def test_a_damaged_entry_is_made_anew(root, file, name):
    load(file)
    (damaged,) = root.glob(f"read-*/{name}")
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:-4] + b"1234")
    assert first_kw(load(file)) == 1
    assert not damaged.read_bytes().endswith(b"1234")


def test_a_full_or_unusable_cache_stops_no_run(root, file, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(cache_entry, "write", full)
    assert first_kw(load(file)) == 1
    assert not any(path.is_dir() for path in root.iterdir())
    monkeypatch.setenv("GEOLOAD_CACHE", str(file))
    assert first_kw(load(file)) == 1


def test_nothing_is_kept_of_tables_small_files_or_when_off(root, file, monkeypatch):
    load(pd.read_csv(file))
    with monkeypatch.context() as patch:
        patch.setenv("GEOLOAD_CACHE", "off")
        assert cache.identify([file], {}) is None
    monkeypatch.setattr(cache, "SMALLEST_INPUT_BYTES", 10**6)
    load(file)
    assert not root.exists()


def test_age_and_size_remove_only_what_no_job_uses(root, file, tmp_path, monkeypatch):
    running = load(file)
    for entry in cache.entries(root):
        os.utime(entry.path, (0, 0))
    other = export(tmp_path / "b.csv", 2.0)
    load(other)
    assert first_kw(running) == 1
    end_the_run()
    load(other)
    assert {entry.label for entry in cache.entries(root)} == {"b.csv"}
    end_the_run()
    room = sum(entry.size_bytes for entry in cache.entries(root)) + 100
    monkeypatch.setattr(cache, "room_bytes", lambda _: room)
    load(file)
    assert {entry.label for entry in cache.entries(root)} == {"a.csv"}


def test_the_command_lists_and_clears_only_what_geoload_made(root, file):
    load(file)
    (root / "read-me").mkdir()
    assert CliRunner().invoke(app, ["cache"]).output.count("a.csv") == 2
    assert "for running jobs" in CliRunner().invoke(app, ["cache", "--clear"]).output
    end_the_run()
    assert "Nothing is kept" in CliRunner().invoke(app, ["cache", "--clear"]).output
    assert [path.name for path in root.iterdir() if path.is_dir()] == ["read-me"]


def test_a_full_temporary_disk_is_named_and_the_file_is_not_blamed(file, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("geoload.io.formats.delimited.connect", full)
    ended = CliRunner().invoke(app, ["inspect", str(file)])
    assert ended.exit_code == 2
    assert "The disk is full" in ended.output
    assert "Export it again" not in ended.output


KILLED_BETWEEN_RENAMES = """
import os, pathlib, sys, tempfile
from geoload.cli.running import temporary_room
from geoload.io.results.folder import result_folder
tempfile.tempdir = sys.argv[1]
rename = pathlib.Path.rename
pathlib.Path.rename = lambda *paths: rename(*paths) and os._exit(9)
with temporary_room(), result_folder(sys.argv[1] + "/out", True, {}):
    tempfile.mkdtemp()
"""


def test_a_kill_while_overwriting_loses_nothing_and_leaves_nothing(file, tmp_path, monkeypatch):
    save(tmp_path / "out", "old")
    (tmp_path / "geoload-of-the-user").mkdir()
    before = set(tmp_path.iterdir())
    killed = subprocess.run([sys.executable, "-c", KILLED_BETWEEN_RENAMES, tmp_path], check=False)
    assert killed.returncode == 9
    assert len(set(tmp_path.iterdir()) - before) == 2
    with pytest.raises(InputError, match="holds a result"):
        check_free(tmp_path / "out", overwrite=False)
    assert (tmp_path / "out/zones.gpkg").read_text() == "old"
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert CliRunner().invoke(app, ["inspect", str(file)]).exit_code == 0
    assert set(tmp_path.iterdir()) == before


KILLED_SESSION = """
import os, sys, tempfile, pandas
from geoload.core import blocks
tempfile.tempdir, blocks.MEMORY_BYTES = sys.argv[1], 0
block = blocks.BlockStore().keep(pandas.DataFrame({"a": [1.0]}))
os._exit(9)
"""


def test_the_command_clears_the_readings_of_a_killed_python_session(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 0)
    in_use = blocks.BlockStore().keep(pd.DataFrame({"a": [2.0]}))
    subprocess.run([sys.executable, "-c", KILLED_SESSION, tmp_path], check=False)
    assert len(list(tmp_path.rglob("*.f32"))) == 2
    CliRunner().invoke(app, ["cache"])
    assert len(list(tmp_path.rglob("*.f32"))) == 1
    assert in_use.load().iloc[0, 0] == 2


def test_a_layer_that_fills_the_disk_blames_the_result_folder(tmp_path, monkeypatch):
    def full(*_, **__):
        raise DataLayerError("No space left on device")

    monkeypatch.setattr("pyogrio.write_dataframe", full)
    with (
        pytest.raises(InputError, match=r"there could not be written.*No space left"),
        temporary_room(),
        result_folder(tmp_path / "there", False, {}) as folder,
    ):
        write_layer(town()[1], folder / "meters.shp")


def test_of_two_runs_into_one_folder_the_second_is_told(tmp_path):
    with result_folder(tmp_path / "out", True, {}) as first:
        (first / "zones.gpkg").write_text("first")
        with pytest.raises(InputError, match="Another run is writing"):
            save(tmp_path / "out", "second", overwrite=True)
        save(tmp_path / "beside", "third")
    assert (tmp_path / "out/zones.gpkg").read_text() == "first"
