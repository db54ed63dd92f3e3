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
from geoload.report.style import BARRIER, GREY, INK, PALE, PALETTE, QUIET, styled, type_colours

MOST_POINTS = 30_000
MOST_LABELS = 80


def zone_map(
    zones: gpd.GeoDataFrame,
    meters: gpd.GeoDataFrame,
    barriers: gpd.GeoDataFrame,
    names: Mapping[Hashable, str],
    ax: Axes | None = None,
) -> Axes:
    """Draw zones and meters in the colours of their types, which `names` lists, and barriers."""
    zoned = meters[meters["zone"].notna()]
    shown = zoned if len(zoned) else meters[meters.geometry.notna()]
    crs = metric_crs(shown)
    with styled():
        ax = map_frame(coordinates_m(shown, crs), ax)
        legend: list[Artist] = []
        for label, colour in type_colours(names).items():
            areas = zones.geometry[zones["type"] == label].to_crs(crs)
            map_fill(ax, areas, facecolor=(colour, 0.3), edgecolor=INK, linewidth=0.7)
            map_dots(ax, shown[shown["type"] == label], crs, len(shown), color=colour)
            legend.append(Patch(facecolor=(colour, 0.7), label=names[label]))
        map_number(ax, zones.nlargest(MOST_LABELS, "meters").to_crs(crs))
        map_legend(ax, legend + map_barriers(ax, barriers, crs))
    return ax


def excluded_map(meters: gpd.GeoDataFrame, barriers: gpd.GeoDataFrame) -> Figure:
    """Mark where meters were excluded. `meters` has the column `stage`, null for zoned ones."""
    stages = sorted(meters["stage"].dropna().unique())
    colours = {"in a zone": QUIET} | dict(zip(stages, PALETTE[4::-1] + PALETTE[5:], strict=False))
    kinds, markers = meters["stage"].fillna("in a zone"), "oX^sDv*P<>"
    no_zones = meters.iloc[:0].assign(zone=0)
    return kinds_map(meters, kinds, colours, no_zones, barriers, meters.geometry, markers)


def kinds_map(
    points: gpd.GeoDataFrame,
    kinds: pd.Series,
    colours: Mapping[str, str],
    zones: gpd.GeoDataFrame,
    barriers: gpd.GeoDataFrame | None = None,
    around: gpd.GeoSeries | None = None,
    markers: str = "o",
) -> Figure:
    """Draw the points of each kind in its colour, the later on top. `QUIET` ones are small.

    The map shows the zones, or else what lies `around` other shapes.
    """
    around = (zones if around is None else around).envelope.dropna()
    crs = metric_crs(around)
    with styled():
        ax = map_frame(coordinates_m(around, crs), None)
        map_fill(ax, zones.geometry.to_crs(crs), facecolor="#f5f7fa", edgecolor=GREY, linewidth=0.7)
        legend: list[Artist] = []
        for (kind, colour), marker in zip(colours.items(), cycle(markers)):
            if len(group := points[(kinds == kind).to_numpy()]):
                # However large the city, a few points that must stand out are never thinned.
                standing_out = max(len(group), min(len(points) // 4, 500))
                among = len(points) if colour == QUIET else standing_out
                map_dots(ax, group, crs, among, color=colour, marker=marker)
                label = f"{kind} ({len(group):,})"
                legend.append(Line2D([], [], ls="", marker=marker, color=colour, label=label))
        map_number(ax, zones.head(MOST_LABELS).to_crs(crs))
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
    power = 10 ** np.floor(np.log10(width / 6))
    bar_m = max(step * power for step in (1, 2, 5) if step * power <= width / 6)
    ax.plot([0.02, 0.02 + bar_m / width], [0.025] * 2, color=INK, transform=ax.transAxes, zorder=5)
    text = f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m"
    ax.text(0.02, 0.035, text, transform=ax.transAxes, zorder=5)
    return ax


def map_fill(ax: Axes, areas: gpd.GeoSeries, **look: Any) -> None:
    polygons = shapely.orient_polygons(shapely.get_parts(areas.array))
    rings = [Path(shapely.get_coordinates(r), closed=True) for r in shapely.get_rings(polygons)]
    if rings:
        ax.add_artist(PathPatch(Path.make_compound_path(*rings), **look))


def map_dots(ax: Axes, points: gpd.GeoDataFrame, crs: CRS, among: int, **look: Any) -> None:
    xy_m = coordinates_m(points.iloc[:: 1 + among // MOST_POINTS], crs)
    size = np.clip(600 / np.sqrt(among + 1), 1, 50) * 0.6
    ax.scatter(xy_m[:, 0], xy_m[:, 1], s=size, linewidths=0, zorder=3, **look)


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
    for number, spot in zip(zones["zone"], zones.representative_point(), strict=True):
        ax.text(spot.x, spot.y, number, ha="center", va="center", weight="bold", path_effects=halo)


def map_legend(ax: Axes, handles: list[Artist]) -> None:
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(0, 0), ncols=3)
