"""A synthetic survey: four weeks of readings, and answers from most of the homes."""

import numpy as np
import pandas as pd

from geoload.sample.appliances import daily_swing, household_kw

HOMES, SURVEYED, DAYS = 120, 90, 28


def sample_survey(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return readings (`timestamp`, `meter_id`, `kW`) of 120 homes, and the labels of 90.

    The labels are `meter_id`, `heating` and `daytime`, which shape the load, and `door_colour`,
    which does not: no method should predict it.
    """
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-01-08", periods=DAYS * 48, freq="30min", name="timestamp")
    cold = daily_swing(DAYS, rng).repeat(48)
    habits = rng.permutation(np.resize(["commuter", "at home", "night heating"], HOMES))
    ids = pd.Index([f"H{number:03}" for number in range(HOMES)], name="meter_id")
    kw = np.column_stack([household_kw(habit, times, cold, rng) for habit in habits])
    labels = {
        "meter_id": ids,
        "heating": np.where(habits == "night heating", "electric", "other"),
        "daytime": np.where(habits == "at home", "at home", "away"),
        "door_colour": rng.choice(["red", "blue"], HOMES),
    }
    readings = pd.DataFrame(kw.round(3), times, ids).stack().rename("kW").reset_index()
    return readings, pd.DataFrame(labels).head(SURVEYED)
