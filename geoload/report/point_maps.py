"""Pictures of single customers: points by kind on the zones, and weeks side by side."""

from collections.abc import Mapping

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from geoload.core.crs import coordinates_m, metric_crs
from geoload.report.maps import (
    figure_of,
    map_barriers,
    map_dots,
    map_fill,
    map_frame,
    map_legend,
    map_marks,
)
from geoload.report.style import GREY, PALETTE, mark_days, panels, styled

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


def week_pairs(own_kw: pd.DataFrame, usual_kw: pd.DataFrame, labels: tuple[str, str]) -> Figure:
    """Draw each row of `own_kw`, titled by its index, over the same row of `usual_kw`."""
    with styled():
        figure, axes = panels((len(own_kw) + 1) // 2, 1.7, columns=2)
        for ax, (title, own), usual in zip(axes, own_kw.iterrows(), usual_kw.values, strict=False):
            ax.stairs(own, np.arange(169), baseline=None, color=PALETTE[4], label=labels[0])
            ax.stairs(usual, np.arange(169), fill=True, color=QUIET, label=labels[1], zorder=0.9)
            ax.set(title=str(title), ylabel="kW")
            mark_days(ax)
        for ax in axes[len(own_kw) :]:
            ax.remove()
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower left", ncols=2)
    return figure
