"""How a group's load follows from its meters. Every job that adds meters up does it here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from geoload.core.ids import is_among
from geoload.core.readings import Readings
from geoload.prepare.crowds import is_crowd
from geoload.prepare.estimates import common_swing, estimated
from geoload.prepare.mean_week import mean_week
from geoload.prepare.service import find_service
from geoload.prepare.totals import summed

T = TypeVar("T")
BATCH_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Account:
    """The load of supply points: as read, estimated in gaps, and none while out of service.

    Attributes
    ----------
    readings
        Cleaned readings of the meters that count, over the period that they have in common.
    service
        The `start` and `end` of each one's service.
    swing
        The `common_swing` that estimates follow.
    """

    readings: Readings
    service: pd.DataFrame
    swing: pd.Series

    @classmethod
    def of(cls, readings: Readings, placed: pd.Index | None = None) -> Self:
        """`placed` are the meters that a map locates."""
        ids = readings.meter_ids
        service = find_service(readings, ids[:0] if placed is None else placed)
        period = (service["start"].min(), service["end"].max()) if len(service) else ()
        counted = readings.select(service.index).between(*period)
        return cls(counted, service, common_swing(readings))

    @cached_property
    def current(self) -> pd.Index:
        """The meters that are in service at the end."""
        return self.service.index[self.service["end"] == self.period[1]]

    @property
    def period(self) -> tuple[pd.Timestamp, pd.Timestamp]:
        """From the first start of service to the last end."""
        return self.service["start"].min(), self.service["end"].max()

    def as_now(self, last: pd.Timedelta | None = None) -> Self:
        """Count today's supply points as in service throughout, or for the `last` while."""
        start, end = self.period
        service = self.service.assign(start=max(start, end - last) if last else start)
        return replace(self, readings=self.readings.select(self.current), service=service)

    def complete(self, block: pd.DataFrame) -> pd.DataFrame:
        """Estimate the gaps of a block of the readings, and blank it where it is out of service."""
        whole, times = estimated(block, self.swing), block.index
        service = self.service.loc[block.columns]
        start, end = (times.searchsorted(service[name])[:, None] for name in ("start", "end"))
        at, some = np.arange(len(times)), ((start > 0) | (end < len(times))).ravel()
        if not some.any():
            return whole
        kw = whole.to_numpy(copy=True).T
        kw[some] = np.where((at >= start[some]) & (at < end[some]), kw[some], np.nan)
        return pd.DataFrame(kw.T, times, block.columns, copy=False)

    def map(self, function: Callable[[pd.DataFrame], T], meter_ids: pd.Index) -> Iterator[T]:
        """Apply a pure function to each completed block of some meters."""
        work = partial(_of_completed, function, self.complete)
        return self.readings.select(meter_ids).map(work, "Adding up load")

    def load(self, groups: pd.Series) -> pd.DataFrame:
        """Return the kW of each group: a row per interval and a column per group.

        `groups` is indexed by meter id. A sum is NaN where none of its meters is in service.
        """
        return pd.concat(self.loads(groups), axis=1)

    def loads(self, groups: pd.Series) -> Iterator[pd.DataFrame]:
        """Yield `load` for some groups at a time. A year of a city's zones takes gigabytes."""
        groups, size = groups.dropna(), max(BATCH_VALUES // len(self.readings.times), 1)
        codes, unread = pd.factorize(groups, sort=True)[0], self.for_unread(groups)
        for first in range(0, codes.max(initial=0) + 1, size):
            some = groups[(codes >= first) & (codes < first + size)]
            kw = summed(self.readings, some, self.complete)
            yield kw * unread.reindex(kw.columns).to_numpy()

    def mean_weeks(self, readings: Readings) -> pd.DataFrame:
        """Return each meter's mean week over the whole period, whichever season it was read in."""
        return pd.concat(readings.map(partial(_mean_week, self.swing), "Building mean weeks"))

    def measured_share(
        self, measured: Readings, groups: pd.Series, sizes: pd.Series | None = None
    ) -> pd.Series:
        """Return the share of each group's energy that is `measured`. Export counts by its size.

        A caller that has added up each meter's completed load passes those `sizes`.
        """
        ids = self.readings.select(groups.index).meter_ids
        read = pd.concat(measured.select(ids).between(*self.period).map(_size, "Adding up load"))
        sizes = pd.concat(self.map(_size, ids)) if sizes is None else sizes
        part, whole = (one.groupby(groups.reindex(ids)).sum() for one in (read, sizes))
        return (part / whole / self.for_unread(groups)).clip(upper=1).round(4)

    def for_unread(self, groups: pd.Series) -> pd.Series:
        """Return the factor by which each group's meters stand in for those without any reading.

        A few such meters are customers who have left. A crowd of them is a gap in the data,
        but a group of which nothing is read was not asked for.
        """
        read = pd.Series(is_among(groups.index, self.service.index), groups.index).groupby(groups)
        lost = is_crowd(int((read.size() - read.sum())[read.any()].sum()), len(groups))
        return (read.size() / read.sum().clip(lower=1)).astype(float) ** int(lost)


def _of_completed(
    function: Callable[[pd.DataFrame], T],
    complete: Callable[[pd.DataFrame], pd.DataFrame],
    block: pd.DataFrame,
) -> T:
    return function(complete(block))


def _size(block: pd.DataFrame) -> pd.Series:
    return pd.Series(np.fmax(np.abs(block.to_numpy()), 0).sum(axis=0, dtype=float), block.columns)


def _mean_week(swing: pd.Series, block: pd.DataFrame) -> pd.DataFrame:
    return mean_week(estimated(block, swing))
