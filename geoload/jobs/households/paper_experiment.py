"""What only `--preset paper` needs: the load of groups of homes, and the time that it takes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from geoload.core.progress import TWO_CORES
from geoload.core.readings import WEEK_HOURS, Readings, clock
from geoload.jobs.households.survey_classes import MOST_HOMES

GROUPS = (1, 10, 100, 1000)


def aggregated_week(readings: Readings, homes: pd.Index, seed: int = 0) -> pd.DataFrame:
    """Return the hourly load of ever more random `homes`, each group's over its own mean.

    The week is the one in which most was read, and homes that have all of it are taken first.
    Each column is named for its number of homes.
    """
    drawn = homes[np.random.default_rng(seed).permutation(len(homes))[: GROUPS[-1]]]
    kw = pd.concat(readings.select(drawn).map(_hourly, "Adding up groups of homes"), axis=1)
    mondays = pd.DatetimeIndex(kw.index).to_period("W").start_time
    monday = kw.count(axis=1).groupby(mondays).sum().idxmax()
    week = kw.reindex(pd.date_range(monday, periods=WEEK_HOURS, freq="h"))[drawn]
    week = week.loc[:, week.mean() > 0]
    week = week[week.count().sort_values(ascending=False, kind="stable").index]
    sizes = sorted({min(size, week.shape[1]) for size in GROUPS} - {0})
    groups = pd.DataFrame({size: week.iloc[:, :size].mean(axis=1) for size in sizes})
    return groups / groups.mean()


def _hourly(kw: pd.DataFrame) -> pd.DataFrame:
    return kw.groupby(clock(pd.DatetimeIndex(kw.index)).floor("h")).mean()


def minutes(home_weeks: float, surveyed: Iterable[int], repeats: int) -> float:
    """Estimate a run's time on two cores. `surveyed` counts the answers to each target."""

    def search_s(homes: float) -> float:
        # The networks cost much for any survey, and the SVMs grow with its square.
        return 5.5 + 8e-3 * homes + 4e-6 * homes**2

    sizes = [min(homes, MOST_HOMES) for homes in surveyed]
    # The last fit selects features once more, but tunes only one of the nine pairings.
    searches = sum(repeats * search_s(0.7 * homes) + search_s(homes) / 3 for homes in sizes)
    return (2e-4 * home_weeks + searches) / TWO_CORES / 60
