"""A plain SVG map of a few marked meters among all the others."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.report.cartography import MOST_POINTS, outermost
from geoload.report.style import PALETTE, QUIET
from geoload.report.svg import dots_path
from geoload.report.zoom_map import Frame


class Dots(NamedTuple):
    label: str
    colour: str
    size_px: float
    cap: str
    path: str


@dataclass(frozen=True, eq=False)
class DotMap:
    """`points` by their `kinds`. Those of no kind are small and grey, and labelled as `usual`."""

    points: gpd.GeoSeries
    kinds: pd.Series
    usual: str
    barriers: gpd.GeoSeries
    caption: str

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(outermost(self.points))

    @cached_property
    def dots(self) -> list[Dots]:
        """The usual ones first. Each kind is thinned by itself, so a few are all shown."""
        looks = zip(cycle(PALETTE[4::-1] + PALETTE[5:]), cycle(["round", "square"]))
        kinds = sorted(self.kinds.dropna().unique())
        dots = [
            self._dots(kind, self.kinds == kind, *look)
            for kind, look in zip(kinds, looks, strict=False)
        ]
        usual = self.kinds.isna()
        return [self._dots(self.usual, usual, QUIET, "round"), *dots] if usual.any() else dots

    def _dots(self, kind: str, marked: pd.Series, colour: str, cap: str) -> Dots:
        rows = np.flatnonzero(marked)
        shown = self.points.iloc[rows[:: 1 + len(rows) // MOST_POINTS]]
        size_px = np.clip(110 / np.sqrt(len(shown)), *((2, 6) if colour == QUIET else (3, 9)))
        path = dots_path(self.frame.coordinates(shown))
        return Dots(f"{kind} ({len(rows):,})", colour, round(size_px, 1), cap, path)
