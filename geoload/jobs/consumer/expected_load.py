"""From the median that the models forecast to the expected load, which short peaks lift."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geoload.jobs.consumer.cases import AHEAD, USUAL_DAYS, Cases, usual_load, with_future

SKEW_KEPT = 0.5
"""Fourteen days give a noisy gap at one time of day, so it is drawn halfway to that of all."""


@dataclass(frozen=True, eq=False)
class Uplift:
    """`cases` that no model has learnt from, with what was known of their load's shape.

    `skew` is the gap between mean and median at each coming time of day, on the days before.
    `lowest` is the least load of those days, below which no lift may take a forecast.
    """

    cases: Cases
    skew: np.ndarray
    lowest: np.ndarray

    @classmethod
    def of(cls, measured: pd.Series, cases: Cases) -> Self:
        times = with_future(pd.DatetimeIndex(measured.index))
        kw = measured.reindex(times).to_numpy(float)
        skew = np.nan_to_num(usual_load(kw, times, "mean") - usual_load(kw, times, "median"))
        at = times.get_indexer(cases.features.index)[:, np.newaxis]
        lowest = pd.Series(kw, times).rolling(f"{USUAL_DAYS}D").min().to_numpy()
        return cls(cases, skew[at + np.arange(AHEAD)], lowest[at - 1])

    def added_to(self, median: np.ndarray) -> np.ndarray:
        """Add the usual skew, and what that still missed in the days before each case."""
        lifted = median + SKEW_KEPT * self.skew
        misses = pd.DataFrame(self.cases.kw - lifted, self.cases.features.index)
        # A miss is known only once its half-hour has been read.
        known = misses.apply(lambda miss: miss.shift(miss.name + 1))
        recent = known.rolling(f"{USUAL_DAYS}D").mean().ffill().fillna(0).to_numpy()
        return np.maximum(lifted + recent, np.fmin(self.lowest, median))
