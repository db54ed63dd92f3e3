"""Synthetic loads for the forecast tests."""

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from geoload.core.readings import Readings
from geoload.forecast import History, Plan, forecast_week


def hours(days, start="2024-01-01", tz=None):
    return pd.date_range(start, periods=round(days * 24), freq="h", tz=tz)


def habit(times):
    """An evening peak, and more load at weekends."""
    return 1 + 2 * np.exp(-((times.hour.values - 19) ** 2) / 8) + 0.5 * (times.day_of_week >= 5)


def homes(meters=12, days=28, shape=8.0, **clock):
    """The habit times skewed noise with mean 1."""
    times = hours(days, **clock)
    noise = np.random.default_rng(0).gamma(shape, 1 / shape, (len(times), meters))
    return pd.DataFrame(habit(times)[:, None] * noise, times, [f"m{i:03}" for i in range(meters)])


def slow_swings(times, columns):
    """Levels that drift over about a week."""
    steps = np.random.default_rng(1).normal(0, 0.03, (len(times), columns))
    return np.exp(lfilter([1], [1, -0.995], steps, axis=0))


def in_zones(meter_ids, zones):
    points = gpd.points_from_xy(np.arange(len(meter_ids)) * 1e-4, np.zeros(len(meter_ids)))
    return gpd.GeoDataFrame({"zone": pd.array(zones)}, meter_ids, geometry=points, crs=4326)


def forecast(kw, meters=None, test_weeks=0, model="lstm", weather=None, **options):
    readings, hourly = Readings.from_frame(kw), Readings.from_frame(kw.resample("h").mean())
    return forecast_week(
        History(hourly, meters, weather, raw=readings),
        lambda origin: History(hourly.between(end=origin), meters),
        hourly,
        Plan(model, test_weeks, **options),
    )


def wide(result, column="kw"):
    table = result.meters.astype({"meter_id": "str"})
    return table.pivot(index="timestamp", columns="meter_id", values=column)
