"""The map by loading, and the load-duration curves."""

import geopandas as gpd
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from geoload.jobs.capacity.assets import ASSET
from geoload.jobs.capacity.labels import asset_labels
from geoload.jobs.capacity.ranking import AT_RISK, NEAR_RATING, OVERLOADED, UNRATED, WITHIN
from geoload.report.cartography import located
from geoload.report.maps import MOST_NAMES, kinds_map
from geoload.report.style import BLUE, ORANGE, QUIET, RED, SKY, WINE, mark_load, panels, styled
from geoload.spatial.locations import locate

WORST_NAMED = 6
COLOURS = {UNRATED: QUIET, WITHIN: SKY, NEAR_RATING: ORANGE, AT_RISK: RED, OVERLOADED: WINE}


def loading_map(
    meters: gpd.GeoDataFrame, zones: gpd.GeoDataFrame, barriers: gpd.GeoDataFrame | None
) -> Figure:
    """Colour the meters, and the zones that have a rating, by their `state`."""
    meters, zones = located(meters), located(zones)
    around = zones.geometry if len(zones) else meters.geometry[locate(meters)[1]]
    rated = zones["state"].where(zones["rating_kw"].notna())
    labels = len(zones) if len(zones) <= MOST_NAMES else WORST_NAMED
    if len(zones):
        zones = zones.sort_values(["loading", "peak_kw"], ascending=False)
        shares = zones["loading"].map("\n{:.0%}".format).where(zones["loading"].notna(), "")
        zones = zones.assign(
            name=zones.get("name", zones["zone"]).astype("str") + shares.astype("str")
        )
    return kinds_map(
        meters, meters["state"], COLOURS, zones, barriers, around, "oooDs", rated, labels
    )


def duration_plots(curves: pd.DataFrame, capacity: pd.DataFrame) -> Figure:
    """Draw each asset's load against the hours for which it was reached, and its rating."""
    shown = curves[ASSET].drop_duplicates().merge(capacity)
    columns = min(len(shown), 3)
    with styled():
        figure, axes = panels(-(-len(shown) // columns), 2.4, columns)
        for ax, title, (_, asset) in zip(axes, asset_labels(shown), shown.iterrows(), strict=False):
            curve = curves[(curves[ASSET] == asset[ASSET]).all(axis=1)]
            hours, kw, rating_kw = curve["hours"], curve["carried_kw"], asset["rating_kw"]
            ax.plot(hours, kw, color=BLUE)
            if pd.notna(rating_kw):
                ax.axhline(rating_kw, color=RED, linestyle="--", linewidth=1)
                ax.fill_between(
                    hours, rating_kw, kw.clip(lower=rating_kw), color=RED, alpha=0.3, lw=0
                )
                title += f": {asset['loading']:.0%}"
            ax.set(title=title, xscale="log", xlabel="Hours at this load or above", ylim=(0, None))
            ax.xaxis.set(major_formatter="{x:,g}", minor_formatter=NullFormatter())
            mark_load(ax)
        for ax in axes[len(shown) :]:
            ax.set_axis_off()
    return figure
