"""Whether meters did a thing together. One stops for a reason of its own, and a crowd for one
that lies in the data: a lost file, a dead concentrator, a padded export."""

import numpy as np
import pandas as pd

FEWEST, ENOUGH = 4, 20
"""A crowd grows with the number of meters between these two. Of very few, a quarter is one."""
CHANCE_DEVIATIONS = 5


def is_crowd(number: np.ndarray | int, meters: int) -> np.ndarray:
    """Say whether so many of all `meters` are too many for a coincidence.

    >>> is_crowd(np.array([1, 2]), 6).tolist(), is_crowd(np.array([19, 20]), 700_000).tolist()
    ([False, True], [False, True])
    """
    least = min(np.clip(np.sqrt(meters) / 2, FEWEST, ENOUGH), max(2, meters / 4))
    return np.asarray(number >= least)


def crowded(events: pd.Series, reach: pd.Timedelta, meters: int) -> np.ndarray:
    """Mark the intervals within `reach` of which a crowd acted. `events` counts meters by interval.

    A city has customers leaving every day, so the crowd must also stand out from other days.
    """
    near = events.rolling(2 * reach, center=True, closed="both").sum()
    usual = near.groupby(events.index.hour).transform("median")
    unusual = near > usual + CHANCE_DEVIATIONS * np.sqrt(usual)
    return is_crowd(near.to_numpy(), meters) & unusual.to_numpy()
