import sqlite3
from contextlib import closing
from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from geoload.io.results.curves import Curves, write_curves
from geoload.jobs.panel_curves import forecast_layer


def test_curves_keep_their_extremes_and_their_gaps(tmp_path):
    kw = pd.DataFrame([[-1, np.nan, 0, 1], [2, 2, 2, 2], [np.nan] * 4], ["007", "flat", "dead"])
    write_curves(Curves([("meter", "typical", kw)]), tmp_path / "curves.sqlite")
    with closing(sqlite3.connect(tmp_path / "curves.sqlite")) as database:
        rows = database.execute("SELECT key, low_kw, high_kw, levels FROM curves").fetchall()
    assert rows == [("007", -1, 1, bytes([0, 255, 127, 254])), ("flat", 2, 2, bytes(4))]


def test_the_zones_hours_follow_the_wall_clock_when_it_goes_back():
    hours = pd.date_range("2024-10-27", periods=168, freq="h", tz="Europe/London")
    forecast = SimpleNamespace(
        zones=pd.DataFrame({"zone": 2, "timestamp": hours, "kw": np.arange(168.0)}),
        meter_ids=["b"],
        peaks_of=lambda kind: pd.DataFrame({"peak_p50": [200]}, ["2"]),
    )
    areas = gpd.GeoDataFrame({"zone": [1, 2]}, geometry=[shapely.box(0, 0, 1, 1)] * 2, crs=32632)
    layer = forecast_layer(areas, pd.Series({"a": 1, "b": 2, "c": 2}), forecast)
    fields = ["zone", "meters", "peak_kw", "h1027_00", "h1027_01", "h1027_02", "h1102_22"]
    assert layer[fields].to_numpy() == pytest.approx(np.array([[2, 1, 167, 0, 1.5, 3, 167]]))
