"""Maps and plots of how sure zones are, how they changed, and how they are published."""

from collections.abc import Mapping

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from geoload.core.crs import coordinates_m, metric_crs
from geoload.report.maps import (
    MOST_LABELS,
    figure_of,
    map_fill,
    map_frame,
    map_legend,
    map_marks,
    map_number,
)
from geoload.report.style import GREY, INK, PALETTE, mark_days, panels, styled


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


def outline_map(zones: gpd.GeoDataFrame) -> Figure:
    """Draw zones in the colours of their types. It is given no meter, so it can show none."""
    crs = metric_crs(zones)
    areas = zones.to_crs(crs)
    with styled():
        ax = map_frame(shapely.get_coordinates(areas.geometry.array), None)
        legend: list[Patch | Line2D] = []
        for (label, name), group in areas.groupby(["type", "type_name"]):
            colour = (PALETTE[label % len(PALETTE)], 0.45)
            map_fill(ax, group.geometry, facecolor=colour, edgecolor=INK, linewidth=0.7)
            legend.append(Patch(facecolor=colour, label=f"Type {label}: {name}"))
        map_number(ax, areas.nlargest(MOST_LABELS, "meters"))
        map_legend(ax, legend)
    return figure_of(ax)


def paired_weeks(types: pd.DataFrame, old: pd.DataFrame, new: pd.DataFrame) -> Figure:
    """Draw a panel for each row of `types`, with the week of its `old_type` and its `new_type`."""
    with styled():
        figure, axes = panels(len(types), 1.3)
        for ax, pair in zip(axes, types.itertuples(), strict=True):
            sides = (
                ("before", pair.old_type, old, GREY),
                ("after", pair.new_type, new, PALETTE[0]),
            )
            for side, label, weeks, colour in sides:
                if pd.notna(label):
                    name = f"Type {label} {side}"
                    ax.plot(np.arange(168) + 0.5, weeks.loc[label], color=colour, label=name)
            ax.legend(loc="lower left", bbox_to_anchor=(0, 0.95), ncols=2)
            mark_days(ax)
    return figure
