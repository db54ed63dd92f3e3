"""Maps of zones and meters. They need no base map, so no location leaves the computer."""

from collections.abc import Hashable, Mapping
from itertools import cycle
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from pyproj import CRS

from geoload.core.crs import coordinates_m, metric_crs
from geoload.core.errors import InputError
from geoload.report.cartography import MOST_POINTS, located, scale_bar, zone_colours
from geoload.report.style import (
    BARRIER,
    GREY,
    INK,
    PALE,
    QUIET,
    styled,
    type_colours,
)

MOST_LABELS = 80
MOST_NAMES = 30
"""More names than this would cover the map, so the zones then have their numbers."""


def zone_map(
    zones: gpd.GeoDataFrame,
    meters: gpd.GeoDataFrame,
    barriers: gpd.GeoDataFrame,
    names: Mapping[Hashable, str],
    ax: Axes | None = None,
) -> Axes:
    """Draw zones in tints of their own, and meters in the colours of the types that `names` lists.

    Meters at one point are spread around it.
    """
    meters, zones = located(meters), located(zones)
    shown = meters[meters["zone"].notna()] if meters["zone"].count() else meters
    if shown.empty and zones.empty:
        raise InputError("These zones have no map, since their meters have no coordinates.")
    crs, tints = metric_crs(shown if len(shown) else zones), zone_colours(zones)
    with styled():
        xy_m = coordinates_m(shown if len(shown) else zones, crs)
        ax = map_frame(xy_m, ax)
        for tint, areas in zones.geometry.to_crs(crs).groupby(zones["zone"].map(tints)):
            map_fill(ax, areas, facecolor=tint, edgecolor=INK, linewidth=0.7)
        legend: list[Artist] = []
        if len(shown):
            step_m = np.ptp(ax.get_xlim()) / 700 * _dot_size(len(shown)) ** 0.5
            shown = gpd.GeoDataFrame(
                shown[["type"]], geometry=gpd.points_from_xy(*spread(xy_m, step_m).T), crs=crs
            )
            map_dots(ax, shown[shown["type"].isna()], crs, len(shown), color=GREY)
        for label, colour in type_colours(names).items():
            map_dots(ax, shown[shown["type"] == label], crs, len(shown), color=colour)
            legend.append(Line2D([], [], ls="", marker="o", color=colour, label=names[label]))
        map_number(ax, zones.nlargest(MOST_LABELS, "meters").to_crs(crs))
        map_legend(ax, legend + map_barriers(ax, barriers, crs))
    return ax


def spread(xy_m: np.ndarray, step_m: float) -> np.ndarray:
    """Set points that share a place around it like a sunflower's seeds, about `step_m` apart."""
    seed = pd.DataFrame(xy_m.round()).groupby([0, 1]).cumcount().to_numpy()
    return xy_m + (step_m * np.sqrt(seed) * np.c_[np.cos(2.4 * seed), np.sin(2.4 * seed)].T).T


def kinds_map(
    points: gpd.GeoDataFrame,
    kinds: pd.Series,
    colours: Mapping[str, str],
    zones: gpd.GeoDataFrame,
    barriers: gpd.GeoDataFrame | None = None,
    around: gpd.GeoSeries | None = None,
    markers: str = "o",
    zone_kinds: pd.Series | None = None,
    labels: int = MOST_LABELS,
) -> Figure:
    """Draw the points of each kind in its colour, the later on top. `QUIET` ones are small.

    The map shows the zones, or else what lies `around` other shapes. Zones with `zone_kinds` are
    tinted alike, and the first have `labels`.
    """
    around = (zones if around is None else around).envelope.dropna()
    crs = metric_crs(around)
    with styled():
        ax = map_frame(coordinates_m(around, crs), None)
        map_fill(ax, zones.geometry.to_crs(crs), facecolor="#f5f7fa", edgecolor=GREY, linewidth=0.7)
        legend: list[Artist] = []
        for (kind, colour), marker in zip(colours.items(), cycle(markers)):
            if zone_kinds is not None and len(areas := zones[zone_kinds[zones.index] == kind]):
                look: dict[str, Any] = {"facecolor": (colour, 0.35), "edgecolor": GREY}
                map_fill(ax, areas.geometry.to_crs(crs), linewidth=0.7, **look)
                legend.append(Patch(label=f"{kind} ({len(areas):,})", **look))
            if len(group := points[(kinds == kind).to_numpy()]):
                # However large the city, a few points that must stand out are never thinned.
                standing_out = max(len(group), min(len(points) // 4, 500))
                among = len(points) if colour == QUIET else standing_out
                map_dots(ax, group, crs, among, color=colour, marker=marker)
                label = f"{kind} ({len(group):,})"
                legend.append(Line2D([], [], ls="", marker=marker, color=colour, label=label))
        map_number(ax, zones.head(labels).to_crs(crs))
        map_legend(ax, legend + map_barriers(ax, barriers, crs))
    return figure_of(ax)


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert isinstance(figure, Figure)
    return figure


def map_frame(xy_m: np.ndarray, ax: Axes | None) -> Axes:
    """Set up a map around the points, north up, with a scale bar."""
    centre = (xy_m.min(axis=0) + xy_m.max(axis=0)) / 2
    width, height = np.ptp(xy_m, axis=0) + 0.16 * max(np.ptp(xy_m, axis=0).max(), 1000)
    shape = np.clip(height / width, 0.45, 1.05)
    width, height = max(width, height / shape), max(height, width * shape)
    ax = ax or Figure(figsize=(10, 10 * shape + 0.5), layout="constrained").subplots()
    ax.set(xlim=centre[0] + [-width / 2, width / 2], ylim=centre[1] + [-height / 2, height / 2])
    ax.set(aspect="equal", xticks=[], yticks=[], autoscale_on=False)
    ax.spines[:].set(visible=True, color=PALE)
    bar_m, text = scale_bar(width)
    ax.plot([0.02, 0.02 + bar_m / width], [0.025] * 2, color=INK, transform=ax.transAxes, zorder=5)
    ax.text(0.02, 0.035, text, transform=ax.transAxes, zorder=5)
    return ax


def map_fill(ax: Axes, areas: gpd.GeoSeries, **look: Any) -> None:
    polygons = shapely.orient_polygons(shapely.get_parts(areas.array))
    rings = [Path(shapely.get_coordinates(r), closed=True) for r in shapely.get_rings(polygons)]
    if rings:
        ax.add_artist(PathPatch(Path.make_compound_path(*rings), **look))


def map_dots(ax: Axes, points: gpd.GeoDataFrame, crs: CRS, among: int, **look: Any) -> None:
    xy_m = coordinates_m(points.iloc[:: 1 + among // MOST_POINTS], crs)
    ax.scatter(xy_m[:, 0], xy_m[:, 1], s=_dot_size(among), linewidths=0, zorder=3, **look)


def _dot_size(among: int) -> float:
    return np.clip(600 / np.sqrt(among + 1), 1, 50) * 0.6


def map_barriers(ax: Axes, barriers: gpd.GeoDataFrame | None, crs: CRS) -> list[Artist]:
    if barriers is None or barriers.empty:
        return []
    parts = barriers.geometry.to_crs(crs).explode()
    map_fill(ax, parts[parts.geom_type == "Polygon"], facecolor=BARRIER, linewidth=0)
    lines = [Path(shapely.get_coordinates(line)) for line in parts[parts.geom_type == "LineString"]]
    if lines:
        path = Path.make_compound_path(*lines)
        ax.add_artist(PathPatch(path, fill=False, edgecolor=GREY, linewidth=1.6, zorder=2))
    return [Patch(facecolor=BARRIER, edgecolor=GREY, label="barrier")]


def map_number(ax: Axes, zones: gpd.GeoDataFrame) -> None:
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    zones = located(zones)
    labels = zones["name" if "name" in zones and len(zones) <= MOST_NAMES else "zone"]
    for text, spot in zip(labels, zones.representative_point(), strict=True):
        ax.text(spot.x, spot.y, text, ha="center", va="center", weight="bold", path_effects=halo)


def map_legend(ax: Axes, handles: list[Artist]) -> None:
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(0, 0), ncols=3)
