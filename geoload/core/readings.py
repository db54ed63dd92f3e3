"""Meter readings on one regular clock, handed out in blocks of meters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from geoload.core.blocks import Block, BlockStore, meters_per_block, select
from geoload.core.display import Displayed, shown_axes
from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.core.ids import is_among, joined
from geoload.core.workers import map_blocks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")

SECOND = pd.Timedelta(seconds=1)
HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
WEEK_HOURS = 168
MOST_PLOTTED = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Readings(Displayed):
    """Mean power in kW per meter and interval; NaN where nothing was read.

    Get them from `read_readings` or `Readings.from_frame`. A city's stay on disk, and are handed
    out in `blocks` of meters. No method changes them: each returns new readings.

    Attributes
    ----------
    times
        The start of each interval, without gaps: in the local time zone, or naive for a plain
        clock. Every local hour starts an interval.
    step
        The length of an interval. It divides an hour.
    notes
        What reading or cleaning had to decide or skip: sentences, each with a `code`.
    faults
        For meters that were left blank, why their values could not be used.

    Examples
    --------
    >>> times = pd.date_range("2024-01-01", periods=48, freq="30min")
    >>> readings = Readings.from_frame(pd.DataFrame({"007": 0.5, "008": 2.0}, times))
    >>> readings
    Readings: 2 meters, every 30 min from 2024-01-01 00:00 to 2024-01-02 00:00
      meter ids  "007", "008"
      clock      plain, without a time zone
    >>> float(readings.select(["008"]).to_frame()["008"].mean())
    2.0
    """

    times: pd.DatetimeIndex
    step: pd.Timedelta
    parts: tuple[Block, ...]
    notes: tuple[Finding, ...] = ()
    faults: Mapping[str, Finding] = field(default_factory=dict, kw_only=True)

    @classmethod
    def from_frame(cls, kw: pd.DataFrame) -> Readings:
        """Take a table of kW with a row per interval start and a column per meter."""
        times = kw.index
        if not isinstance(times, pd.DatetimeIndex) or len(times) < 2:
            raise InputError("The table needs a DatetimeIndex with two or more intervals.")
        step = times[1] - times[0]
        if (
            step <= pd.Timedelta(0)
            or HOUR % step
            or ((times[1:] - times[:-1]) != step).any()
            or (clock(times)[0] - clock(times)[0].floor("h")) % step
        ):
            raise InputError(
                "The table's stamps must rise by one step that divides the clock's hours. "
                "For other stamps, pass a long table to read_readings."
            )
        ids = pd.Index(kw.columns.astype("str"), name="meter_id")
        if ids.has_duplicates:
            raise InputError(f"The table has two columns for {some(ids[ids.duplicated()])}.")
        kw = kw.set_axis(ids, axis=1).rename_axis("timestamp").sort_index(axis=1)
        size = meters_per_block(len(kw))
        tables = (kw.iloc[:, at : at + size].astype(np.float32) for at in range(0, len(ids), size))
        return cls(kw.index, step, BlockStore().keep_all(tables))

    @cached_property
    def meter_ids(self) -> pd.Index:
        """The meters' ids as text, in sorted order."""
        return joined(part.meter_ids for part in self.parts)

    @property
    def end(self) -> pd.Timestamp:
        """The end of the last interval."""
        return self.times[-1] + self.step

    def blocks(self) -> Iterator[pd.DataFrame]:
        """Yield float32 tables with a row for each of `times` and a column per meter."""
        return (part.load() for part in self.parts)

    def map(self, function: Callable[[pd.DataFrame], T], label: str) -> Iterator[T]:
        """Apply a pure function to each block, in order, and show `label` as progress.

        The block may map a file, so copy any part of it that is returned. Under `on_cluster` the
        function runs on the workers, where it can read no other block.
        """
        return map_blocks(function, self.parts, label)

    def select(self, meter_ids: Iterable[str]) -> Readings:
        """Keep those of `meter_ids` that are here. Nothing is copied until it is read."""
        wanted = pd.Index(meter_ids, dtype="str")
        return replace(self, parts=select(self.parts, wanted))

    def packed(self) -> Readings:
        """Copy a sample into full blocks. Each block of a city holds only a few of its meters."""
        ids, size = self.meter_ids, meters_per_block(len(self.times))
        if len(self.parts) <= 2 * -(-len(ids) // size):
            return self
        tables = (self.select(ids[at : at + size]).to_frame() for at in range(0, len(ids), size))
        return replace(self, parts=BlockStore().keep_all(tables))

    def between(
        self, start: pd.Timestamp | None = None, end: pd.Timestamp | None = None
    ) -> Readings:
        """Keep the intervals that start from `start` up to, but not at, `end`."""
        rows = slice(*(at and int(self.times.searchsorted(at)) for at in (start, end)))
        parts = tuple(part.within(rows) for part in self.parts)
        return replace(self, times=self.times[rows], parts=parts)

    def without(self, reasons: Mapping[str, Finding]) -> Readings:
        """Leave some meters blank, each with its reason among the `faults`."""
        ids = pd.Index(reasons, dtype="str")
        parts = tuple(part.blanked(is_among(part.meter_ids, ids)) for part in self.parts)
        return replace(self, parts=parts, faults={**self.faults, **reasons})

    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Readings:
        """Pass each block through a pure function whenever it is read."""
        return replace(self, parts=tuple(part.changed(change) for part in self.parts))

    def in_zone(self, zone: tzinfo) -> Readings:
        """Show the same instants on another clock. Where its hours begin within an interval, the
        intervals are split."""
        wall = clock(self.times.tz_convert(zone))
        off = np.asarray((wall - wall.floor("h")) // SECOND)
        step = SECOND * int(np.gcd.reduce(off, initial=self.step // SECOND))
        times = pd.date_range(
            self.times[0], self.end, freq=step, inclusive="left", name="timestamp", unit=wall.unit
        ).tz_convert(zone)
        parts = tuple(part.at(times) for part in self.parts)
        return replace(self, times=times, step=step, parts=parts)

    def to_frame(self) -> pd.DataFrame:
        """Return all blocks as one table. For a city, `select` some meters first."""
        if not self.parts:
            return pd.DataFrame(index=self.times, columns=self.meter_ids, dtype=np.float32)
        return pd.concat(self.blocks(), axis=1)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the median meter's kW and the middle 80%; for a city, of 1,000 spread over its ids.

        A mean would show nothing but the spikes of readings that are not cleaned yet.
        """
        ids = self.meter_ids[:: max(1, -(-len(self.meter_ids) // MOST_PLOTTED))]
        low, median, high = self.select(ids).to_frame().quantile([0.1, 0.5, 0.9], axis=1).to_numpy()
        ax, times = shown_axes(ax), clock(self.times)
        ax.fill_between(times, low, high, alpha=0.25, linewidth=0)
        ax.plot(times, median, linewidth=0.9)
        ax.set(title=f"Median and middle 80% of {count(len(ids), 'meter')}", ylabel="kW")
        return ax

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        span = "but no interval"
        if len(self.times):
            span = f"from {self.times[0]:%Y-%m-%d %H:%M} to {self.end:%Y-%m-%d %H:%M}"
        rows = {
            "meter ids": some(self.meter_ids),
            "clock": str(self.times.tz or "plain, without a time zone"),
            "left blank": count(len(self.faults), "meter") if self.faults else None,
            **{f"note {number}": note for number, note in enumerate(self.notes, 1)},
        }
        meters, minutes = count(len(self.meter_ids), "meter"), self.step / SECOND / 60
        return f"{meters}, every {minutes:g} min {span}", rows


def clock(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Return what the local wall clock shows at `times`. Habits follow it, not elapsed time."""
    return times.tz_localize(None)


def hour_of_week(times: pd.DatetimeIndex) -> np.ndarray:
    """Return the hour of the local week, from 0 on Monday at 00:00 to 167."""
    return np.asarray(times.day_of_week * 24 + times.hour)
