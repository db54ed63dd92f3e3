"""Weeks of 168 hours in panels, drawn as SVG. Loading matplotlib would outlast a small job."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoload.report.cards import Cards, Scale


class Line(NamedTuple):
    """A week's `values`. One with a `label` is in the legend."""

    values: np.ndarray
    colour: str
    width: float
    label: str = ""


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
        return self.scale.path(Cards.hours, line.values)

    @property
    def spread_path(self) -> str:
        low, high = self.spread
        return self.scale.path(np.r_[Cards.hours, Cards.hours[::-1]], np.r_[low, high[::-1]])


@dataclass(frozen=True, eq=False)
class Weeks:
    """With a `unit`, such as "per meter", the values are kW, and each axis gets its prefix."""

    panels: Sequence[Panel]
    caption: str
    unit: str = ""

    @property
    def legend_rows(self) -> int:
        return max(sum(bool(line.label) for line in panel.lines) for panel in self.panels)
