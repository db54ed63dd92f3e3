"""The regular grid that all meters share, and each meter's intervals laid onto it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import tzinfo
from math import gcd

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.io.parse.clocks import as_index, offsets_at
from geoload.io.parse.stamps import DAY, HOUR, MINUTE, SECOND
from geoload.io.readings.intervals import Intervals
from geoload.io.readings.series import Series, counting
from geoload.io.readings.spool import ENDS, ENERGY
from geoload.io.readings.tally import Tally

MAX_YEARS = 30
MAX_EMPTY_CELLS = 2**28
MAX_CELLS_PER_READING = 200
"""A grid is refused when it is larger than both of these allow."""


@dataclass(frozen=True)
class Grid:
    """`size` intervals of `step` from `start`. `usual` is the length of most readings."""

    start: int
    step: int
    size: int
    usual: int
    zone: tzinfo | None

    def times(self) -> pd.DatetimeIndex:
        return as_index(self.start + self.step * np.arange(self.size), self.zone)

    def lay(self, meter: Iterable[Intervals], tally: Tally) -> np.ndarray:
        """Return a meter's mean kW in each interval."""
        parts = [self._powers(part) for part in meter]
        kw = np.full(self.size, np.nan, np.float32)
        if not parts:
            return kw
        start, length, power = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        cell = start // self.step
        if len(parts) == 1 and (length == self.step).all() and (cell * self.step == start).all():
            kw[cell] = power
        elif len(start):
            kw[:] = self._spread(start, length, power, tally)
        return kw

    def fits(self, heads: np.ndarray) -> np.ndarray:
        """Mark the series whose intervals are those of the grid."""
        off = (heads["time"] - self.start) % self.step | heads["step"] % self.step
        return (heads["length"] == self.step) & (off == 0)

    def copy_into(self, kw: np.ndarray, series: Series) -> None:
        """Do as `lay` does for many meters at once, whose series all fit."""
        heads, sizes = series.heads, series.heads["size"]
        first = (heads["time"] - self.start) // self.step - (heads["flags"] & ENDS > 0)
        cells = counting(
            first + heads["meter"] * np.int64(self.size), heads["step"] // self.step, sizes
        )
        to_kw = np.where(heads["flags"] & ENERGY, HOUR // self.step, 1).astype(np.float32)
        with np.errstate(over="ignore"):
            power = series.values * to_kw.repeat(sizes)
        power[np.isinf(power)] = np.nan
        kw.ravel()[cells] = power

    def _powers(self, part: Intervals) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        known = np.isfinite(part.value)
        length = np.where(part.length > 0, part.length, self.usual)[known]
        start = part.time[known] - self.start - (length if part.flags & ENDS else 0)
        return start, length, part.value[known] * (HOUR / length if part.flags & ENERGY else 1.0)

    def _spread(
        self, start: np.ndarray, length: np.ndarray, power: np.ndarray, tally: Tally
    ) -> np.ndarray:
        """Share each reading's energy among the intervals that it touches."""
        first, end = start // self.step, start + length
        touched = (end - 1) // self.step - first + 1
        reading = np.repeat(np.arange(len(start)), touched)
        cell = np.arange(len(reading)) + (first - np.cumsum(touched) + touched)[reading]
        inside = (cell >= 0) & (cell < self.size)
        reading, cell = reading[inside], cell[inside]
        edge = cell * self.step
        shared = np.minimum(end[reading], edge + self.step) - np.maximum(start[reading], edge)
        covered = np.bincount(cell, shared, self.size)
        energy = np.bincount(cell, shared * power[reading], self.size)
        tally.add(
            "overlapping_readings", self.start + self.step * np.flatnonzero(covered > self.step)
        )
        # Where short readings are missing, the others stand for the interval: it was not idle.
        short = np.bincount(cell, length[reading] < self.step, self.size) > 0
        time = np.where(short, covered, np.maximum(covered, self.step))
        return np.where(covered > 0, energy / time, np.nan)


@dataclass
class Extent:
    """What the grid must hold: the span, and the time spent at each step and phase."""

    readings: int = 0
    rhythms: Counter[tuple[int, int]] = field(default_factory=Counter)
    _edges: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The span of parts with a known length (0), and of those that lack it before (-1) or after."""

    def add(self, part: Intervals) -> None:
        longest = int(part.length.max())
        self.readings += len(part.time)
        starts = np.append(0, np.flatnonzero(part.length[1:] != part.length[:-1]) + 1)
        for at, size in zip(starts, np.diff(starts, append=len(part.time)), strict=True):
            if length := int(part.length[at]):
                self.rhythms[length, int(part.time[at + size // 2]) % length] += int(size) * length
        start = part.time[[0, -1]] - (part.length[[0, -1]] if part.flags & ENDS else 0)
        unknown = 0 if longest else -1 if part.flags & ENDS else 1
        self._reach(int(start[0]), int(start[1] + part.length[-1]), unknown)

    def add_steady(self, heads: np.ndarray) -> None:
        """Do as `add` does for the series of many steady meters."""
        length, sizes = heads["length"], heads["size"].astype(np.int64)
        self.readings += int(sizes.sum())
        spent = pd.Series(sizes * length).groupby([length, heads["time"] % length]).sum()
        self.rhythms.update(spent.to_dict())
        start = heads["time"] - length * (heads["flags"] & ENDS > 0)
        self._reach(int(start.min()), int((start + heads["step"] * (sizes - 1) + length).max()), 0)

    def take_over(self, other: "Extent") -> None:
        self.readings += other.readings
        self.rhythms += other.rhythms
        for unknown, (first, last) in other._edges.items():
            self._reach(first, last, unknown)

    def _reach(self, first: int, last: int, unknown: int) -> None:
        earliest, latest = self._edges.get(unknown, (first, last))
        self._edges[unknown] = min(first, earliest), max(last, latest)

    def grid(self, meters: int, zone: tzinfo | None) -> Grid:
        if not self.rhythms:
            raise InputError(
                "No meter has two readings within an hour, so the step is unknown or too long. "
                "Export readings at least every hour, or check --time-column and --id-column."
            )
        usual = max(sorted(self.rhythms), key=self.rhythms.__getitem__)[0]
        unknown = np.array([*self._edges])
        firsts, lasts = np.array([*self._edges.values()]).T
        first = int((firsts - usual * (unknown < 0)).min())
        last = int((lasts + usual * (unknown > 0)).max())
        offsets = offsets_at(np.append(np.arange(first, last, 7 * DAY), last), zone)
        step = gcd(self._step(int(offsets[0])), *(offsets - offsets[0]).tolist())
        start = first - (first + int(offsets[0])) % step
        size = -((start - last) // step)
        limit = max(MAX_EMPTY_CELLS, MAX_CELLS_PER_READING * self.readings)
        if last - first > MAX_YEARS * 366 * DAY or size * meters > limit:
            begin, end = as_index(np.array([first, last]), zone).date
            raise InputError(
                f"{count(self.readings, 'reading')} are spread from {begin} to {end}. The limits "
                f"are {MAX_YEARS} years, and one reading in {MAX_CELLS_PER_READING} intervals. "
                "Check the dates and --date-order, or read one period at a time."
            )
        return Grid(start, step, size, usual, zone)

    def _step(self, offset: int) -> int:
        """Return the longest step that cuts no common reading in two, if that is reasonable."""
        # A rare fine step must not multiply the size of every meter.
        least = min(0.01 * self.rhythms.total(), max(self.rhythms.values()))
        common = [rhythm for rhythm, time in self.rhythms.items() if time >= least]
        step = gcd(HOUR, *(length for length, _ in common))
        if step % MINUTE:
            return MINUTE
        aligned = gcd(step, *(phase + offset for _, phase in common))
        return aligned if aligned % (5 * MINUTE) == 0 else step

    def notes(self, grid: Grid) -> list[Finding]:
        lengths = sorted({length for length, _ in self.rhythms})
        offset = grid.start % grid.step
        if lengths == [grid.step] and all(phase == offset for _, phase in self.rhythms):
            return []
        text = (
            f"Readings of {', '.join(map(spell, lengths[:5]))} were laid onto intervals of "
            f"{spell(grid.step)} that start on the hour, keeping their energy."
        )
        return [Finding("resampled", text, step_minutes=grid.step / MINUTE)]


def plausible_span(hours: np.ndarray) -> tuple[int, int]:
    """Return the span of time outside which stamps are strays, from the hours that have stamps.

    Strays are a month or more from the rest and fill less than half a day, or are a decade away.
    """
    spells = np.split(hours, np.flatnonzero(np.diff(hours) > 31 * 24) + 1)
    main = max(spells, key=len)
    real = [
        one
        for one in spells
        if len(one) > len(main) / 3
        or (len(one) >= 12 and abs(one[0] - main[0]) < 10 * 365 * 24 + len(main))
    ]
    return int(real[0][0]) * HOUR, (int(real[-1][-1]) + 1) * HOUR


def spell(length: int) -> str:
    """Write a length of time.

    >>> spell(45 * MINUTE), spell(DAY)
    ('45 min', '24 h')
    """
    unit, name = (
        (HOUR, "h") if length > HOUR else (MINUTE, "min") if length >= MINUTE else (SECOND, "s")
    )
    return f"{length / unit:g} {name}"
