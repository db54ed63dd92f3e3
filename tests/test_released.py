"""What the first release wrote still serves. released/write.py made these synthetic files."""

import os
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.io.results.folder import read_summary, result_folder
from tests.conftest import ROOT

RELEASED = ROOT / "tests/released"
READINGS, RESULT = RELEASED / "readings.parquet", RELEASED / "result"


def test_a_released_folder_gives_its_zones_to_later_jobs():
    study = gl.run_maintenance(READINGS, RESULT, duration=3, hours="0-24")
    # Each zone has twenty homes, which draw 0.3 kW outside their peak.
    assert study.windows.groupby("zone")["energy_kwh"].min().tolist() == pytest.approx(
        [20 * 0.3 * 3] * 2, rel=0.05
    )


@pytest.mark.parametrize(
    ("saved", "forecast", "models"),
    [
        ("forecaster", "forecast", {"lstm", "lightgbm"}),
        ("paper_lstm", "paper_lstm", {"paper-lstm"}),
    ],
)
def test_a_released_forecaster_forecasts_what_it_did(saved, forecast, models):
    forecaster = gl.Forecaster.load(RELEASED / f"{saved}.npz")
    assert set(forecaster.trained_.blend.weights) == models
    then = pd.read_csv(RELEASED / f"{forecast}.csv", dtype={"meter_id": "str"})
    now = forecaster.predict(READINGS, RESULT).meters
    now = now[now["meter_id"].isin(then["meter_id"])]
    loads = ["kw", "kw_p10", "kw_p50", "kw_p90"]
    np.testing.assert_allclose(now[loads], then[loads], atol=1e-3)


def test_a_released_classifier_gives_the_classes_that_it_did():
    then = pd.read_csv(RELEASED / "classes.csv", index_col="meter_id")["class"]
    study = gl.run_bills(RELEASED / "bills.csv", classifier=RELEASED / "classifier.npz")
    assert study.classes.to_dict() == then.to_dict()


@pytest.fixture
def folder(tmp_path):
    """The released folder with the dates that its run left: the summary's is the latest."""
    shutil.copytree(RESULT, tmp_path / "result")
    for path in (tmp_path / "result").iterdir():
        os.utime(path, (0, 1e9 + (path.name == "summary.json")))
    return tmp_path / "result"


def replace(folder):
    with result_folder(folder, True, {"versions": {"geoload": "0"}}):
        pass
    return {path.name for path in folder.iterdir()}


def test_a_released_folder_that_was_only_looked_at_is_replaced(folder):
    (folder / "zones.gpkg").touch()
    assert replace(folder) == {"summary.json"}


@pytest.mark.parametrize("layer", ["mine", "zones"])
def test_a_layer_added_or_changed_in_a_released_folder_is_not_lost(folder, layer):
    gpd.read_file(folder / "zones.gpkg", layer="zones").to_file(folder / "zones.gpkg", layer=layer)
    with pytest.raises(gl.InputError, match=r'"zones\.gpkg", changed since'):
        replace(folder)


def test_a_table_changed_in_a_released_folder_is_not_lost(folder):
    (folder / "types.csv").write_text("mine")
    with pytest.raises(gl.InputError, match=r'"types\.csv", changed since'):
        replace(folder)


def test_a_released_folder_whose_dates_prove_nothing_is_kept_aside(folder):
    (folder / "excluded.csv").write_text("mine, from before the folder was copied")
    for at, path in enumerate(sorted(folder.iterdir())):
        os.utime(path, (0, 1e9 + at / 100))
    assert replace(folder) == {"summary.json", "earlier-result"}
    assert (folder / "earlier-result/excluded.csv").read_text().startswith("mine")
    assert read_summary(folder / "earlier-result")["k"] == 2
