"""Whether meters did a thing together. One stops for a reason of its own, and a crowd for one
that lies in the data: a lost file, a dead concentrator, a padded export."""

import numpy as np
import pandas as pd

FEWEST, ENOUGH = 4, 20
"""A crowd grows with the number of meters between these two. Of very few, a quarter is one."""
CHANCE_DEVIATIONS = 5
NEVER_USUAL = 0.2
"""No utility loses this share of its customers in weeks, though short data has no quiet day."""
IN_A_DAY, OVER_WEEKS = pd.Timedelta(hours=12), pd.Timedelta(days=14)
"""A feed breaks in a day, and a failing system loses one meter after another for weeks."""


def is_crowd(number: np.ndarray | int, meters: int) -> np.ndarray:
    """Say whether so many of all `meters` are too many for a coincidence.

    >>> is_crowd(np.array([1, 2]), 6).tolist(), is_crowd(np.array([19, 20]), 700_000).tolist()
    ([False, True], [False, True])
    """
    least = min(np.clip(np.sqrt(meters) / 2, FEWEST, ENOUGH), max(2, meters / 4))
    return np.asarray(number >= least)


def crowded(
    events: np.ndarray, times: pd.DatetimeIndex, meters: int, *reaches: pd.Timedelta
) -> np.ndarray:
    """Mark the `times` within any reach of which a crowd acted. `events` are positions in them.

    A city has customers leaving every day, so the crowd must also stand out from quiet days.
    """
    counts, marked = pd.Series(np.bincount(events, minlength=len(times)), times), False
    for reach in reaches:
        window = counts.rolling(2 * reach, center=True, closed="both")
        usual = window.mean().groupby(times.hour).transform("quantile", 0.25) * window.count()
        unusual = window.sum() > 2 * usual + CHANCE_DEVIATIONS * np.sqrt(usual)
        unusual |= window.sum() >= NEVER_USUAL * meters
        marked = marked | is_crowd(window.sum().to_numpy(), meters) & unusual.to_numpy()
    return np.asarray(marked)
