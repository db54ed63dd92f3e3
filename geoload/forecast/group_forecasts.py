"""Forecasts of a group's summed load.

Errors partly cancel among meters, so their intervals do not add up. A group's interval is the sum
of its meters' times the share of their errors that did not cancel in the last weeks.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from geoload.forecast.arrays import add_rows, filled, mean_known
from geoload.forecast.history import RECENT_DAYS
from geoload.forecast.interface import Prediction
from geoload.forecast.outlook import Outlook
from geoload.forecast.recent_days import RecentDays
from geoload.forecast.trial_forecasts import TrialForecasts
from geoload.prepare.estimates import common_swing, estimated

PAST_DAYS = 49

NOVELTY = 0.15
"""The part of a foreseen change of level, such as in a first cold week, that is in doubt."""


@dataclass(frozen=True, eq=False)
class GroupSums:
    """Groups with their `names`, the `group` of each meter, and their `recent` summed load.

    `shared` is (groups, intervals): the error of the sum over the sum of the meters' errors.
    """

    names: pd.Index
    group: pd.Series
    recent: RecentDays
    shared: np.ndarray

    @classmethod
    def calibrate(cls, outlook: Outlook, groups: pd.Series) -> Self:
        """`groups` is indexed by meter id."""
        codes, names = pd.factorize(groups, sort=True)
        group, days = pd.Series(codes, groups.index), min(outlook.history.days, PAST_DAYS)
        readings = outlook.history.last_days(days).select(group.index)
        swing, trials = common_swing(readings), TrialForecasts.of(outlook, days)
        total = np.zeros((len(names), days, 24 * outlook.horizon.per_hour))
        reporting, read = np.zeros((len(names), days, 24)), np.zeros((len(names), 1))
        apart = np.zeros((len(names), len(trials.leads)))
        for block in readings.blocks():
            rows, kw = (
                group[block.columns].to_numpy(),
                outlook.by_day(estimated(block, swing), days),
            )
            add_rows(total, rows, kw := filled(kw, mean_known(kw, 1)[:, None]))
            add_rows(apart, rows, trials.errors(kw))
            add_rows(reporting, rows, known := np.isfinite(outlook.history.by_day(block, days)))
            add_rows(read, rows, known.any(axis=(1, 2)))
        shared = np.divide(trials.errors(total), apart, np.ones_like(apart), where=apart > 0)
        # Meters that were silent all this while vary as the others do.
        total *= (np.bincount(group) / read.ravel().clip(1))[:, None, None]
        mostly_read = (reporting > read[..., None] / 2).repeat(outlook.horizon.per_hour, axis=2)
        kw = np.where(mostly_read, total, np.nan)[:, -RECENT_DAYS:].astype(np.float32)
        return cls(
            pd.Index(names, name=groups.name),
            group,
            outlook.beside_calendar(kw),
            trials.by_interval(shared),
        )

    def add_up(self, blocks: Iterable[tuple[pd.Index, np.ndarray]]) -> np.ndarray:
        """Sum rows of meters, given with their ids, into rows of groups."""
        totals = np.zeros(self.shared.shape)
        for meter_ids, kw in blocks:
            add_rows(totals, self._rows(meter_ids), kw)
        return totals

    def forecast(self, blocks: Iterable[tuple[pd.Index, Prediction]]) -> Prediction:
        """Sum the meters' expected load, which is the median too, and put intervals around it."""
        kw, widths = np.zeros((2, *self.shared.shape))
        for meter_ids, load in blocks:
            add_rows(kw, rows := self._rows(meter_ids), load.kw)
            add_rows(widths, rows, load.kw_p90 - load.kw_p10)
        reach = np.hypot(self.shared * widths / 2, NOVELTY * self._change(kw) * (1 - self.shared))
        floor = np.where((self.recent.kw < 0).any(axis=(1, 2)), -np.inf, 0)[:, None]
        return Prediction(kw, np.maximum(kw - reach, np.minimum(floor, kw)), kw, kw + reach)

    def _rows(self, meter_ids: pd.Index) -> np.ndarray:
        return self.group.reindex(meter_ids, fill_value=-1).to_numpy()

    def _change(self, kw: np.ndarray) -> np.ndarray:
        """How far the level of the hours around lies from that of the last days."""
        lately = self.recent.coming(self.recent.by_kind(self.recent.kw, 0.85))
        width = 12 * self.recent.per_hour + 1
        return uniform_filter1d(filled(kw - lately, 0), width, axis=1, mode="nearest")
