import copy
import gc
import pickle
import tempfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import geoload as gl
from geoload import read_readings
from geoload.core import blocks, progress
from geoload.prepare import repair
from geoload.sample import sample_street
from tests.builders import home


def test_meters_and_dates_can_be_selected_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 3000)
    kw = pd.DataFrame({name: home() * n for n, name in enumerate("edcba")})
    start, end = pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-04")
    part = gl.Readings.from_frame(kw).select(["e", "a", "unknown"]).between(start, end)
    expected = kw.loc["2024-01-02":"2024-01-03", ["a", "e"]].astype("float32")
    pd.testing.assert_frame_equal(part.to_frame(), expected, check_names=False)
    assert part.end == end


def test_blocks_on_disk_are_private_and_go_with_the_readings(monkeypatch, tmp_path):
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    readings = gl.Readings.from_frame(home().to_frame("a"))
    (folder,) = tmp_path.iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    del readings
    gc.collect()
    assert not folder.exists()


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_outlives_the_files_of_the_original(monkeypatch, copied):
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 0)
    twin = copied(gl.Readings.from_frame(home().to_frame("a")))
    gc.collect()
    assert twin.to_frame()["a"].tolist() == pytest.approx(home().tolist())


def test_an_irregular_table_is_refused():
    with pytest.raises(gl.InputError, match="one step"):
        gl.Readings.from_frame(home().drop(pd.Timestamp("2024-01-02")).to_frame("a"))


def test_progress_of_a_stage_fills_its_part_of_the_bar():
    shares = []
    with progress.listen(lambda _, share: shares.append(share)), progress.stage("late", 0.5, 1):
        list(progress.track("abcd", "letters"))
    assert shares == [0.5, 0.5, 0.625, 0.75, 0.875, 1.0]


def test_blocks_that_outgrow_memory_all_go_to_disk_and_keep_their_values(monkeypatch, tmp_path):
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 8)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    store, tables = blocks.BlockStore(), [pd.DataFrame({"a": [kw, 5.0]}) for kw in (1, 2)]
    first = store.keep(tables[0])
    assert not [*tmp_path.rglob("*.f32")]
    kept = [first, store.keep(tables[1])]
    assert len([*tmp_path.rglob("*.f32")]) == 2
    assert [block.load()["a"].tolist() for block in kept] == [[1, 5], [2, 5]]


def test_the_number_of_threads_changes_no_cleaned_value(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 3000)
    kw = sample_street()[0].to_frame()
    kw.iloc[100:130, ::3], kw.iloc[300, ::4] = np.nan, 9999
    table = kw.stack().rename("kW").reset_index()
    found = []
    for threads in (1, 3):
        monkeypatch.setattr(pa, "cpu_count", lambda threads=threads: threads)
        found.append(repair(read_readings(table)))
    pd.testing.assert_frame_equal(*(one.readings.to_frame() for one in found), check_exact=True)
    assert found[1].repairs["outliers"].sum() == 10


def test_a_sample_of_many_blocks_is_packed_into_few_with_its_values(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_METERS", 3)
    kw = pd.DataFrame({f"{n:02}": home() * n for n in range(12)}, dtype="float32")
    packed = gl.Readings.from_frame(kw).select(["01", "04", "11"]).packed()
    assert len(packed.parts) == 1
    pd.testing.assert_frame_equal(packed.to_frame(), kw[["01", "04", "11"]], check_names=False)
