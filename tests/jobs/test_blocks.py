"""Work by blocks: it changes no result, and it bounds the memory."""

import tracemalloc
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import geoload as gl
from geoload.cluster import Profiles, alignment, methods, validity
from geoload.core import blocks
from geoload.forecast import recent_weeks
from geoload.forecast.models import lstm
from geoload.forecast.models.lightgbm import learner
from geoload.forecast.regression import fits
from geoload.prepare import account, weeks_by_block
from tests.builders import town


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 0)
    monkeypatch.setattr(blocks, "BLOCK_METERS", 100)


def noise(meters, days):
    times = pd.date_range("2023-01-01", periods=days * 24, freq="h")
    kw = np.random.default_rng(0).random((len(times), meters), np.float32)
    return gl.Readings.from_frame(pd.DataFrame(kw, times))


def peak_bytes(work):
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def test_block_size_threads_and_row_order_change_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr(fits, "EXAMPLES", 128)
    monkeypatch.setattr(lstm, "STEPS", 5)
    monkeypatch.setattr(learner, "ROWS", 3000)
    monkeypatch.setattr(methods, "MOST_ROWS", 30)
    monkeypatch.setattr(methods, "FEWEST_ROWS", 30)
    table, meters, river = town(days=21)
    newcomer = (table["meter_id"] == "005") & (table["timestamp"] < "2024-01-21 14:00")
    table = table[~newcomer].sample(frac=0.98, random_state=0).sort_index()

    def save(name, threads, *inputs):
        monkeypatch.setattr(pa, "cpu_count", lambda: threads)
        study = gl.run(*inputs, river, k=2, test_weeks=1)
        study.save(tmp_path / name)
        return study.forecast_study

    first = save("first", 1, table, meters)
    monkeypatch.setattr(blocks, "BLOCK_METERS", 7)
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 0)
    monkeypatch.setattr(account, "BATCH_VALUES", 1)
    monkeypatch.setattr(alignment, "TASK_CELLS", 1)
    shuffled = (rows.sample(frac=1, random_state=0) for rows in (table, meters))
    second = save("second", 3, *shuffled)
    assert [len(study.repaired.readings.parts) for study in (first, second)] == [1, 12]
    assert {"lstm", "lightgbm"} <= set(first.forecast.scores["model"])
    assert "005" in first.forecast.meter_ids
    pd.testing.assert_frame_equal(first.forecast.meters, second.forecast.meters, check_exact=True)
    for file in [*tmp_path.glob("first/*.csv"), tmp_path / "first/forecaster.npz"]:
        assert file.read_bytes() == (tmp_path / "second" / file.name).read_bytes(), file.name
    for layer, key in {"zones": "zone", "meters": "meter_id"}.items():
        one, other = (
            gpd.read_file(tmp_path / name / "zones.gpkg", layer=layer).set_index(key)
            for name in ("first", "second")
        )
        pd.testing.assert_frame_equal(one.sort_index(), other.sort_index())


def test_typical_weeks_are_never_all_in_memory(on_disk, monkeypatch):
    monkeypatch.setattr(methods, "MOST_ROWS", 100)
    monkeypatch.setattr(validity, "MOST_ROWS", 100)

    def types_of(readings):
        return gl.cluster_profiles(Profiles.stored(weeks_by_block(readings)))

    few, many = noise(200, 181), noise(2200, 181)
    types_of(few)
    more_bytes = peak_bytes(lambda: types_of(many)) - peak_bytes(lambda: types_of(few))
    assert more_bytes < 2000 * 6 * 168 * 4 / 4


def test_forecasts_are_never_all_in_memory(on_disk, monkeypatch):
    monkeypatch.setattr(recent_weeks, "SAMPLE_METERS", 50)

    def forecast(readings):
        ahead = gl.forecast_load(readings, model="last-week", test_weeks=0)
        assert sum(map(len, ahead.meter_parts())) == 168 * len(readings.meter_ids)

    few, many = noise(200, 14), noise(3200, 14)
    forecast(few)
    more_bytes = peak_bytes(lambda: forecast(many)) - peak_bytes(lambda: forecast(few))
    assert more_bytes < 3000 * 4 * 168 * 4 / 4


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_loaded_blocks_hold_no_file_open(on_disk):
    readings = noise(300, 7)
    tables = [*readings.select(["0", "150", "299"]).between(readings.times[5]).blocks()]
    assert sum(table.shape[1] for table in tables) == 3
    assert ".f32" not in Path("/proc/self/maps").read_text()
