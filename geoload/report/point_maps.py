"""Maps of points by their kind, over the zones."""

from collections.abc import Mapping

import geopandas as gpd
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from geoload.core.crs import coordinates_m, metric_crs
from geoload.report.maps import (
    MOST_LABELS,
    figure_of,
    map_barriers,
    map_dots,
    map_fill,
    map_frame,
    map_legend,
    map_marks,
    map_number,
)
from geoload.report.style import GREY, styled

QUIET = "#b8c2cc"


def kinds_map(
    points: gpd.GeoDataFrame,
    kinds: pd.Series,
    colours: Mapping[str, str],
    areas: gpd.GeoDataFrame,
    barriers: gpd.GeoDataFrame,
) -> Figure:
    """Draw the points of each kind in its colour, over the zones. `QUIET` ones are small."""
    crs = metric_crs(areas.representative_point())
    corners = coordinates_m(areas.envelope, crs)
    located = ~(points.geometry.isna() | points.geometry.is_empty)
    with styled():
        ax = map_frame(corners, None)
        map_fill(ax, areas.geometry.to_crs(crs), facecolor="#f5f7fa", edgecolor=GREY, linewidth=0.7)
        legend: list[Patch | Line2D] = []
        for kind, colour in colours.items():
            if number := (chosen := (kinds == kind).to_numpy()).sum():
                draw = map_dots if colour == QUIET else map_marks
                draw(ax, points[chosen & located.to_numpy()], crs, len(points), color=colour)
                label = f"{kind} ({number:,})"
                legend.append(Line2D([], [], ls="", marker="o", color=colour, label=label))
        map_legend(ax, legend + map_barriers(ax, barriers, crs))
    return figure_of(ax)


def marked_map(
    zones: gpd.GeoDataFrame, meters: gpd.GeoDataFrame, marks: pd.Series, colours: Mapping[str, str]
) -> Figure:
    """Draw meters in the colours of their `marks`, the later colours on top, over the zones."""
    shown = meters.assign(mark=marks)
    shown = shown[shown.geometry.notna() & shown["mark"].notna()]
    crs = metric_crs(shown)
    with styled():
        ax = map_frame(coordinates_m(shown, crs), None)
        map_fill(ax, zones.geometry.to_crs(crs), facecolor="#f5f7fa", edgecolor=GREY, linewidth=0.7)
        legend: list[Patch | Line2D] = []
        for mark, colour in colours.items():
            if len(group := shown[shown["mark"] == mark]):
                map_marks(ax, group, crs, len(shown), color=colour)
                label = f"{mark} ({len(group):,})"
                legend.append(Line2D([], [], ls="", marker="o", color=colour, label=label))
        map_number(ax, zones.head(MOST_LABELS).to_crs(crs))
        map_legend(ax, legend)
    return figure_of(ax)
