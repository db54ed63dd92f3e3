"""Synthetic homes with a known number of habits, for tests and benchmarks."""

import numpy as np
import pandas as pd

PEAK_HOURS = (19, 2, 12, 7, 22, 15.5)


def planted_habits(
    habits: int, meters: int = 120, days: int = 56, seed: int = 0
) -> tuple[pd.DataFrame, pd.Series]:
    """Return hourly kW from 1 January 2024 with a column per home, and each home's habit.

    A habit is a daily peak at one of up to six hours. Homes of one habit still differ for good in
    size, in the height of the peak, in its hour by about half an hour, and in their noise.

    Examples
    --------
    >>> kw, habit = planted_habits(2, meters=6, days=7)
    >>> kw.shape, habit.tolist()
    ((168, 6), [0, 1, 0, 1, 0, 1])
    """
    rng = np.random.default_rng(seed)
    ids = pd.Index(np.char.mod("synthetic-%07d", np.arange(meters)), dtype="str", name="meter_id")
    times = pd.date_range("2024-01-01", periods=24 * days, freq="h")
    habit = np.arange(meters) % habits
    peak_hour = np.take(PEAK_HOURS, habit) + rng.normal(0, 0.5, meters)
    hours_off = (times.hour.to_numpy()[:, None] - peak_hour + 12) % 24 - 12
    shape = 0.4 + 1.5 * rng.lognormal(0, 0.25, meters) * np.exp(-0.5 * (hours_off / 1.8) ** 2)
    noise = rng.lognormal(0, rng.uniform(0.1, 0.7, meters), shape.shape)
    kw = rng.lognormal(0, 0.7, meters) * shape * noise
    return pd.DataFrame(kw, times, ids), pd.Series(habit, ids, name="habit")
