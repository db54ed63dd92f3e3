"""The result of `geoload hotspots`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.customers import Customers, customers_map, with_readings
from geoload.jobs.hotspots.local_moran import NO_CLUSTER, QUADRANTS, UNTESTED
from geoload.jobs.hotspots.settings import HotspotSettings
from geoload.report import Table
from geoload.report.point_maps import QUIET
from geoload.report.style import INK, PALETTE

BLUE, ORANGE, GREEN, PINK, RED, SKY = PALETTE[:6]


@dataclass(frozen=True, eq=False, repr=False)
class HotspotStudy(Result):
    """The `meters`, each with its peak and its kind of cluster."""

    settings: HotspotSettings
    customers: Customers
    meters: gpd.GeoDataFrame

    def contents(self) -> Contents:
        meters = self.meters.rename_axis("meter_id").reset_index()
        kinds = meters.groupby("cluster").agg(
            sites=("site", "nunique"), meters=("site", "size"), peak_kw=("peak_kw", "median")
        )
        sites = kinds["sites"].reindex(QUADRANTS, fill_value=0)
        tested = kinds["sites"].drop(UNTESTED, errors="ignore").sum()
        findings = [
            f"Of {count(tested, 'site')} tested, {sites['hot spot']:,} lie in hot spots of peak "
            f"load and {sites['cold spot']:,} in cold spots.",
            f"The tests are corrected for their number: about {self.settings.false_share * 100:g}% "
            "of the marked sites at most should be chance.",
        ]
        colours = {NO_CLUSTER: QUIET, UNTESTED: INK}
        colours |= zip(QUADRANTS, (RED, SKY, BLUE, ORANGE), strict=True)
        columns = {
            "cluster": ("Kind", ""),
            "sites": ("Sites", ","),
            "meters": ("Meters", ","),
            "peak_kw": ("Median daily peak (kW)", ",.2f"),
        }
        parts = [
            customers_map(
                self.customers, meters, meters["cluster"], colours, "Meters, by kind of cluster."
            ),
            Table(kinds.reset_index(), columns),
            "A meter's peak is the highest hour of a day, averaged over its days. Meters are "
            "compared on the same days, so a short history or its season favours none. A hot spot "
            "is a site with a high peak among high neighbours. It says nothing of a cable's spare "
            "capacity.",
        ]
        files = {
            "hotspots.gpkg": meters,
            "hotspots.csv": pd.DataFrame(meters.drop(columns="geometry")),
        }
        summary = {"sites_tested": tested, "sites": sites.to_dict()}
        return with_readings(
            "Hot spots of peak load", findings, parts, summary, files, self.customers
        )
