"""Synthetic monthly bills."""

import numpy as np
import pandas as pd


def sample_bills(customers: int = 400, seed: int = 0) -> pd.DataFrame:
    """Make a year of synthetic bills at three levels, which the column `planted` numbers.

    Some months are missing. The first two customers pay minimum bills, the fourth duplicates
    the third, and the fifth uses twice as much as the third.
    """
    rng = np.random.default_rng(seed)
    planted = rng.choice(3, customers, p=[0.5, 0.35, 0.15])
    planted[2:5] = 0, 0, 1
    ids = [f"synthetic-{number:06}" for number in range(customers)]
    return _bills(ids, planted, rng)


def city_bills(meters: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Make such bills for the sample city's meters. Most homes have their district's level."""
    rng = np.random.default_rng(seed)
    planted = pd.factorize(meters["district"])[0] % 3
    planted = np.where(rng.random(len(meters)) < 0.05, rng.choice(3, len(meters)), planted)
    planted[2:5] = 0, 0, 1
    return _bills(meters["meter_id"].tolist(), planted, rng)


def _bills(ids: list[str], planted: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    customers = len(ids)
    level = np.array([140, 300, 520])[planted] * rng.lognormal(0, 0.12, customers)
    winter = np.outer(rng.normal(0.2, 0.1, customers), np.cos(np.arange(12) * np.pi / 6))
    kwh = (level[:, None] * (1 + winter) * rng.lognormal(0, 0.07, winter.shape)).round()
    kwh[5:][rng.random(kwh[5:].shape) < 0.03] = np.nan
    kwh[0], kwh[1], kwh[3], kwh[4] = 30, 100, kwh[2], 2 * kwh[2]
    table = pd.DataFrame(kwh, columns=[f"2024-{month:02} (kWh)" for month in range(1, 13)])
    table.insert(0, "meter_id", ids)
    return table.assign(planted=planted + 1)
