"""A synthetic street, small enough for examples that run at once."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.readings import Readings


def sample_street(weeks: int = 3) -> tuple[Readings, gpd.GeoDataFrame]:
    """Make up hourly readings and places of 40 homes, from Monday 1 January 2024.

    The western twenty, "00" to "19", peak in the evening, and the others at night.
    """
    number, rng = np.arange(40), np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=weeks * 168, freq="h")
    peak = (times.hour.to_numpy()[:, None] - np.where(number < 20, 19, 2)) % 24 < 3
    ids = pd.Index([f"{n:02}" for n in number], name="meter_id")
    kw = pd.DataFrame((0.3 + 1.7 * peak) * rng.uniform(0.7, 1.3, peak.shape), times, ids)
    points = gpd.points_from_xy(480_000 + 30 * (number // 4), 6_060_000 + 30 * (number % 4))
    return Readings.from_frame(kw), gpd.GeoDataFrame(geometry=points, index=ids, crs=32631)
