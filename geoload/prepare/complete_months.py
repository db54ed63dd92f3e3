"""How many complete months in a row each meter has. A break may hide a change of tenant."""

import numpy as np
import pandas as pd

from geoload.prepare.typical import months_of

COMPLETE_MONTH = 0.9
"""The share of its hours that must be known, after repair, for a month to count as complete."""


def months_in_a_year(hours: pd.DatetimeIndex) -> int:
    """Return twelve, or the months of shorter readings."""
    return min(months_of(hours).nunique(), 12)


def complete_months(hourly: pd.DataFrame) -> pd.Series:
    """Return each meter's longest run of complete months, in the year in which that is shortest.

    Years count from the first month. The months that a last one has yet to see count as complete.
    """
    known = hourly.notna().groupby(months_of(hourly.index)).mean().to_numpy()
    year = months_in_a_year(hourly.index)
    complete = np.pad(known >= COMPLETE_MONTH, [(0, -len(known) % year), (0, 0)], constant_values=1)
    runs = complete.reshape(-1, year, hourly.shape[1]).astype(int)
    for month in range(1, year):
        runs[:, month] *= runs[:, month - 1] + 1
    return pd.Series(runs.max(axis=1).min(axis=0), hourly.columns, name="complete_months")
