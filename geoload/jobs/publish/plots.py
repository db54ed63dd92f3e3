"""The map of published zones."""

import geopandas as gpd
import shapely
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from geoload.core.crs import metric_crs
from geoload.report.maps import MOST_LABELS, figure_of, map_fill, map_frame, map_legend, map_number
from geoload.report.style import INK, PALE, PALETTE, styled


def outline_map(zones: gpd.GeoDataFrame) -> Figure:
    """Draw zones in the colours of their types. It is given no meter, so it can show none."""
    crs = metric_crs(zones)
    areas = zones.to_crs(crs)
    with styled():
        ax = map_frame(shapely.get_coordinates(areas.geometry.array), None)
        legend: list[Artist] = []
        for (label, name), group in areas.groupby(["type", "type_name"]):
            colour = (PALETTE[int(label) % len(PALETTE)], 0.45)
            map_fill(ax, group.geometry, facecolor=colour, edgecolor=INK, linewidth=0.7)
            legend.append(Patch(facecolor=colour, label=f"Type {label:.0f}: {name}"))
        untyped = areas.geometry[areas["type"].isna()]
        map_fill(ax, untyped, facecolor=PALE, edgecolor=INK, linewidth=0.7)
        map_number(ax, areas.nlargest(MOST_LABELS, "meters"))
        map_legend(ax, legend)
    return figure_of(ax)
