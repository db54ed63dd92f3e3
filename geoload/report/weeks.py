"""Weeks of load in panels, drawn as SVG. Loading matplotlib would outlast a small job."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoload.report.cards import Cards, Scale
from geoload.report.style import DAYS


class Tick(NamedTuple):
    """A mark `at` a place, with the `hour` and maybe the `day` below it."""

    at: float
    hour: int
    day: str


class Axis(NamedTuple):
    """Time, from 0 to `length`."""

    length: float
    ticks: Sequence[Tick]


WEEK = Axis(
    2 * 168, [Tick(2 * h, h % 24, DAYS[h // 24] if h % 24 == 12 else "") for h in range(0, 169, 6)]
)


class Line(NamedTuple):
    """`values` at places `across` an `Axis`. One with a `label` is in the legend."""

    values: np.ndarray
    colour: str
    width: float
    label: str = ""
    across: np.ndarray = Cards.hours


@dataclass(frozen=True, eq=False)
class Panel:
    """`spread` is a low and a high week, shaded in the colour of the first line."""

    title: str
    lines: Sequence[Line]
    spread: Sequence[np.ndarray] = ()

    @cached_property
    def scale(self) -> Scale:
        return Scale.around([*(line.values for line in self.lines), *self.spread], 0)

    def path(self, line: Line) -> str:
        return self.scale.path(line.across, line.values)

    @property
    def spread_path(self) -> str:
        (low, high), across = self.spread, self.lines[0].across
        return self.scale.path(np.r_[across, across[::-1]], np.r_[low, high[::-1]])


@dataclass(frozen=True, eq=False)
class Weeks:
    """With a `unit`, such as "{} per meter", the values are kW, and each scale gets its prefix."""

    panels: Sequence[Panel]
    caption: str
    unit: str = ""
    axis: Axis = WEEK

    @property
    def legend_rows(self) -> int:
        return max(sum(bool(line.label) for line in panel.lines) for panel in self.panels)
