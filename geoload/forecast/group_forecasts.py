"""Forecasts of a group's summed load.

Errors are shared among meters, so their intervals do not add up. A group's interval comes from
how well its own summed load could be foreseen in the last weeks.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geoload.core.readings import WEEK_HOURS
from geoload.forecast.arrays import add_rows, filled, mean_known
from geoload.forecast.history import RECENT_DAYS, History
from geoload.forecast.interface import QUANTILES, Prediction
from geoload.prepare.estimates import common_swing, estimated

PAST_ORIGINS = 21
"""Days on each of which the calibration forecasts the week after. More would lag the season."""

LEAST_DAYS = 3
FADING = 0.85
"""How much a day counts in that forecast, beside the day after it."""


@dataclass(frozen=True, eq=False)
class GroupSums:
    """Groups with their `names`, the group of each meter, and their intervals' half-widths."""

    names: pd.Index
    group: pd.Series
    reach_kw: np.ndarray
    floor_kw: np.ndarray

    @classmethod
    def calibrate(cls, history: History, groups: pd.Series) -> Self:
        """`groups` is indexed by meter id."""
        codes, names = pd.factorize(groups, sort=True)
        group = pd.Series(codes, groups.index)
        days = min(history.days, PAST_ORIGINS + RECENT_DAYS)
        days_off = history.weekends(days)
        kw = _past_load(history, group, len(names), days)
        reach_kw = _reach(kw, days_off)[:, history.clock_positions()]
        floor_kw = np.where((kw < 0).any(axis=(1, 2)), -np.inf, 0)[:, None]
        return cls(pd.Index(names, name=groups.name), group, reach_kw, floor_kw)

    def add_up(self, blocks: Iterable[tuple[pd.Index, np.ndarray]]) -> np.ndarray:
        """Sum weeks of meters, given with their ids, into rows of groups."""
        totals = np.zeros((len(self.names), WEEK_HOURS))
        for meter_ids, kw in blocks:
            add_rows(totals, self.group.reindex(meter_ids, fill_value=-1).to_numpy(), kw)
        return totals

    def around(self, kw: np.ndarray) -> Prediction:
        """Put the groups' intervals around their expected load, which is their median too."""
        low = np.maximum(kw - self.reach_kw, np.minimum(self.floor_kw, kw))
        return Prediction(kw, low, kw, kw + self.reach_kw)


def _past_load(history: History, group: pd.Series, groups: int, days: int) -> np.ndarray:
    """Return (groups, days, 24) sums with gaps estimated, in the hours that were mostly read."""
    recent = history.last_days(days).select(group.index)
    swing, read = common_swing(recent), np.zeros((groups, 1))
    total, reporting = np.zeros((2, groups, days, 24))
    for block in recent.blocks():
        codes = group[block.columns].to_numpy()
        add_rows(total, codes, history.by_day(estimated(block, swing), days))
        add_rows(reporting, codes, known := ~np.isnan(history.by_day(block, days)))
        add_rows(read, codes, known.any(axis=(1, 2)))
    # Meters that were silent all this while err as the others do.
    total *= (np.bincount(group) / read.ravel().clip(1))[:, None, None]
    return np.where(reporting > read[..., None] / 2, total, np.nan)


def _like_days(kw: np.ndarray, off: np.ndarray, wanted_off: np.ndarray) -> np.ndarray:
    """Average (n, days, 24) over working days and over days off, and lay both out as wanted."""
    weights = (FADING ** np.arange(kw.shape[1])[::-1, None]).astype(np.float32)
    known, load = ~np.isnan(kw), filled(kw, 0)
    means = []
    for kind in (~off, off):
        count = (known * (weights * kind)).sum(axis=1)
        means.append((load * (weights * kind)).sum(axis=1) / np.where(count > 0, count, np.nan))
    working, resting = filled(means[0], means[1]), filled(means[1], means[0])
    return np.where(wanted_off, resting[:, None], working[:, None])


def _reach(kw: np.ndarray, days_off: np.ndarray) -> np.ndarray:
    """Return the (groups, 168) distance from the forecast within which 80% of hours fell."""
    days = kw.shape[1]
    origins = range(days - 1, max(days - PAST_ORIGINS, LEAST_DAYS) - 1, -1)
    errors = np.full((len(kw), len(origins), 7, 24), np.nan, np.float32)
    for at, day in enumerate(origins):
        past, week = slice(max(day - RECENT_DAYS, 0), day), slice(day, min(day + 7, days))
        guess = _like_days(kw[:, past], days_off[past], days_off[week])
        errors[:, at, : guess.shape[1]] = np.abs(kw[:, week] - guess)
    # With nothing to go by, a tenth of the load is a cautious error.
    size = filled(mean_known(errors, (1, 2, 3)), 0.1 * filled(mean_known(np.abs(kw), (1, 2)), 0))
    by_hour = 0.8 * filled(mean_known(errors, (1, 2)), size[:, None]) + 0.2 * size[:, None]
    errors /= np.where(by_hour > 0, by_hour, np.nan)[:, None, None]
    # Errors grow with the days ahead. One group's few weeks show that poorly, so all share it.
    by_lead = filled(mean_known(np.moveaxis(errors, 2, 0), (1, 2, 3)), 0)
    by_lead = np.maximum.accumulate(np.maximum(by_lead, 0.1))
    errors /= by_lead[:, None]
    ranked = np.sort(errors.reshape(len(kw), -1), axis=1)
    known = (~np.isnan(ranked)).sum(axis=1)
    place = (known * (QUANTILES[2] - QUANTILES[0])).astype(int)
    factor = filled(ranked[np.arange(len(kw)), place], 1.6 / by_lead.mean())
    return (factor[:, None, None] * by_lead[:, None] * by_hour[:, None]).reshape(len(kw), 168)
