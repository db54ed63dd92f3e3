"""The map of zones that zooms. It is plain SVG, so it shows and prints without its script."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer

from geoload.core.crs import metric_crs
from geoload.core.display import shown_axes
from geoload.core.threads import in_threads
from geoload.report.cartography import MOST_POINTS, located, outermost, scale_bar, zone_colours
from geoload.report.style import GREY, type_colours
from geoload.report.svg import dots_path, pie_slices, shape_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, PIXELS = 50_000, 950
"""The map's width in its own units, and about what that is on a screen."""
MOST_PIES = 4000
MOST_CORNERS = 150_000
MOST_LABELS = 30
"""With more zones than this, a label waits for the zoom at which it fits into its zone."""
LETTER = WIDTH / 100
NO_TYPE = "No type"


class Overlay(NamedTuple):
    """Lines or outlines to draw over the zones, with their `label` in the legend."""

    label: str
    shapes: gpd.GeoSeries
    colour: str
    dashed: bool = False


class Area(NamedTuple):
    zone: int
    label: str
    colour: str
    path: str
    x: int
    y: int
    side: float
    """That of a square as large as the zone."""


class Symbols(NamedTuple):
    """`dots` by colour, each kind of pie as colours and slices, and where each kind stands."""

    dots: dict[str, str]
    pies: list[list[tuple[str, str]]]
    places: list[list[int]]
    dot_px: float
    one_in: int


@dataclass(frozen=True, eq=False)
class ZoneMap:
    """Zones in tints of their own, and their meters in the colours of the types that `names` lists.

    Meters at one point make a pie of their types. `zone_names` replace the zones' numbers.
    """

    zones: gpd.GeoDataFrame
    meters: gpd.GeoDataFrame
    barriers: gpd.GeoDataFrame
    names: Mapping[Hashable, str]
    zone_names: Mapping[int, str]
    caption: str
    overlays: Sequence[Overlay] = ()

    def shown(self) -> Axes:
        """Draw the same map with pyplot, for a notebook."""
        from geoload.report.maps import zone_map

        return zone_map(self.zones, self.meters, self.barriers, self.names, shown_axes(None, 8))

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(outermost(self._meters.geometry), located(self.zones).geometry)

    @cached_property
    def areas(self) -> list[Area]:
        """The zones that have an outline, the largest first."""
        zones, colours = located(self.zones), zone_colours(self.zones)
        shapes = self.frame.place(zones.geometry)
        spots = gpd.GeoSeries(shapely.point_on_surface(shapes))
        areas = [
            Area(
                zone,
                self.zone_names.get(zone, str(zone)),
                colours[zone],
                shape_path(shape),
                round(spot.x),
                round(spot.y),
                shape.area**0.5,
            )
            for zone, shape, spot in zip(zones["zone"], shapes, spots, strict=True)
            if not shape.is_empty
        ]
        return sorted(areas, key=lambda area: -area.side)

    @cached_property
    def label_zooms(self) -> list[float]:
        """The zoom from which each area's label shows: where it covers that of no larger zone."""
        rows = [(area.x, area.y, area.side, LETTER * len(area.label)) for area in self.areas]
        x, y, side, length = np.reshape(rows, (-1, 4)).T
        zooms = length / (1.2 * side + 1) * (len(rows) > MOST_LABELS)
        for at in range(len(rows)):
            beside = ((length[:at] + length[at]) / 2 + LETTER) / (abs(x[:at] - x[at]) + 1)
            clear = np.minimum(beside, 1.8 * LETTER / (abs(y[:at] - y[at]) + 1))
            zooms[at] = clear[clear > np.maximum(zooms[:at], 1)].max(initial=zooms[at])
        return zooms.round(1).tolist()

    @cached_property
    def symbols(self) -> Symbols:
        colours = type_colours(self.names)
        colour = self._meters["type"].map(colours).fillna(GREY).array
        x, y = np.rint(self.frame.coordinates(self._meters.geometry)).astype(int).T
        sites = pd.DataFrame({"x": x, "y": y, "colour": colour}).value_counts(sort=False)
        sites = sites.unstack(fill_value=0)
        several = sites.sum(axis=1) > 1
        one_in = 1 + max(len(sites) // MOST_POINTS, several.sum() // MOST_PIES)
        sites = sites.sample(frac=1 / one_in, random_state=0)
        dot_px = float(np.clip(110 / np.sqrt(len(sites) + 1), 2, 8))
        alone, shared = sites[sites.sum(axis=1) == 1], sites[sites.sum(axis=1) > 1]
        dots = {one: dots_path(alone.index[alone[one] == 1].to_frame().to_numpy()) for one in sites}
        kinds, kind = np.unique(shared.to_numpy(), axis=0, return_inverse=True)
        pies = [_pie(pd.Series(counts, sites.columns), dot_px) for counts in kinds]
        places = np.c_[kind, shared.index.to_frame()].tolist()
        return Symbols(dots, pies, places, dot_px, one_in)

    @property
    def legend(self) -> dict[str, str]:
        legend = {self.names[label]: one for label, one in type_colours(self.names).items()}
        return legend | ({NO_TYPE: GREY} if GREY in self.symbols.dots else {})

    @cached_property
    def _meters(self) -> gpd.GeoDataFrame:
        meters = located(self.meters)
        return meters[meters["zone"].notna()] if meters["zone"].count() else meters


def _pie(counts: pd.Series, dot_px: float) -> list[tuple[str, str]]:
    counts = counts[counts > 0]
    radius_px = dot_px * min(0.6 * counts.sum() ** 0.5, 1.8)
    slices = pie_slices(counts.to_numpy() / counts.sum(), radius_px * WIDTH / PIXELS)
    return list(zip(counts.index, slices, strict=True))


@dataclass(frozen=True)
class Frame:
    """From a layer's coordinates to the map's units, north up, with the origin at the top left."""

    crs: object
    corner_m: np.ndarray
    unit_m: float
    height: int

    @classmethod
    def around(cls, *layers: gpd.GeoSeries) -> Frame:
        filled = [layer for layer in layers if len(layer)]
        crs = metric_crs(filled[0].iloc[:: 1 + len(filled[0]) // 1000])
        corners = np.reshape([layer.to_crs(crs).total_bounds for layer in filled], (-1, 2))
        spans = np.ptp(corners, axis=0)
        width_m, height_m = spans + 0.08 * max(spans.max(), 1000)
        shape = np.clip(height_m / width_m, 0.4, 0.7)
        width_m = max(width_m, height_m / shape)
        centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
        corner_m = centre + np.array([-width_m, width_m * shape]) / 2
        return cls(crs, corner_m, width_m / WIDTH, round(WIDTH * shape))

    @property
    def bar(self) -> tuple[float, str]:
        """The scale bar's length as a share of the map's width, and its text."""
        bar_m, text = scale_bar(WIDTH * self.unit_m)
        return bar_m / self.unit_m / WIDTH, text

    def coordinates(self, points: gpd.GeoSeries) -> np.ndarray:
        project = Transformer.from_crs(points.crs, self.crs, always_xy=True).transform
        parts = np.array_split(
            shapely.get_coordinates(points.array), 1 + len(points) // MOST_POINTS
        )
        projected = in_threads(lambda xy: np.column_stack(project(*xy.T.copy())), parts)
        return self._in_units(np.vstack([*projected]))

    def place(self, shapes: gpd.GeoSeries) -> np.ndarray:
        """Return the shapes in the map's units, cut to it, and no finer than it can show."""
        if shapes.empty:
            return np.empty(0, object)
        placed = shapely.transform(shapes.to_crs(self.crs).to_numpy(), self._in_units)
        placed = shapely.clip_by_rect(
            shapely.make_valid(placed), -99, -99, WIDTH + 99, self.height + 99
        )
        for tolerance in (0.5, 2, 8, 32):
            placed = shapely.simplify(placed, tolerance)
            if shapely.get_num_coordinates(placed).sum() <= MOST_CORNERS:
                break
        return placed

    def paths(self, shapes: gpd.GeoSeries) -> tuple[str, str]:
        """Return a path of the polygons among some shapes, and one of the lines."""
        parts = shapely.get_parts(self.place(shapes))
        filled = shapely.get_dimensions(parts) == 2
        return shape_path(shapely.orient_polygons(parts[filled])), shape_path(parts[~filled])

    def _in_units(self, xy_m: np.ndarray) -> np.ndarray:
        return (xy_m - self.corner_m) * [1, -1] / self.unit_m
