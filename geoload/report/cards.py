"""A zone's sentence and curves, drawn as SVG, since matplotlib would take minutes for a city."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoload.core.quantities import prefix_for
from geoload.report.svg import relative_path

OPEN_CARDS = 24
"""Cards that are shown and printed at once. The others unfold, or come with a click on the map."""
LEVELS = 500
"""The steps of a chart from its bottom to its top."""


class Curve(NamedTuple):
    """A zone's kW, and the area's scaled to the zone's size."""

    own_kw: np.ndarray
    area_kw: np.ndarray


class Scale(NamedTuple):
    """An upright axis, in kW."""

    low_kw: float
    high_kw: float

    @classmethod
    def around(cls, curves: Sequence[Curve | np.ndarray], *also_kw: float) -> "Scale":
        kw = np.r_[np.concatenate([np.ravel(curve) for curve in curves]), also_kw]
        low_kw, high_kw = np.nanmin(kw), np.nanmax(kw)
        room_kw = 0.04 * (high_kw - low_kw) + 0.01 * abs(high_kw) or 1
        return cls(low_kw - room_kw * bool(low_kw), high_kw + room_kw)

    @property
    def unit(self) -> str:
        return f"{self._prefix[0]}W"

    def labels(self, prefixed: bool = True) -> list[tuple[float, str]]:
        """Return the place of up to six round ticks, as a share from the top, and their text."""
        least = (self.high_kw - self.low_kw) / 5
        steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
        step, divisor = steps[steps >= least][0], self._prefix[1] if prefixed else 1
        ticks = step * np.arange(np.ceil(self.low_kw / step), np.floor(self.high_kw / step) + 1)
        return [(float(self._down(kw)), f"{kw / divisor:z,.6g}") for kw in ticks]

    def path(self, across: np.ndarray, kw: np.ndarray) -> str:
        """Draw a curve in a box that is `LEVELS` high."""
        known = np.isfinite(kw)
        return relative_path(np.c_[across, LEVELS * self._down(kw)][known])

    def _down(self, kw: np.ndarray) -> np.ndarray:
        return (self.high_kw - kw) / (self.high_kw - self.low_kw)

    @property
    def _prefix(self) -> tuple[str, int]:
        return prefix_for(max(map(abs, self)))


@dataclass(frozen=True, eq=False)
class Card:
    """`weeks` are by season, and `duration` is read at the `per_cents` of its `Cards`."""

    zone: int
    title: str
    colour: str
    sentence: str
    weeks: Mapping[str, Curve]
    duration: Curve

    @property
    def week_scale(self) -> Scale:
        """One scale for all seasons, so that they can be compared."""
        return Scale.around(list(self.weeks.values()))

    @property
    def duration_scale(self) -> Scale:
        return Scale.around([self.duration], 0)


@dataclass(frozen=True, eq=False)
class Cards:
    """A card per zone, which a click on the `ZoneMap` shows too."""

    cards: Sequence[Card]
    per_cents: np.ndarray
    hours = np.arange(1, 2 * 168, 2)
    """The middle of each hour, in half-hours, which keeps the paths whole numbers."""
