"""The result of `geoload hotspots`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.customers import Customers
from geoload.jobs.hotspots.local_moran import NO_CLUSTER, QUADRANTS, UNTESTED
from geoload.jobs.hotspots.settings import HotspotSettings
from geoload.jobs.readings_report import with_readings
from geoload.report import Section, Table
from geoload.report.style import BLUE, INK, ORANGE, QUIET, RED, SKY

COLOURS = {NO_CLUSTER: QUIET, UNTESTED: INK}
COLOURS |= zip(QUADRANTS, (RED, SKY, BLUE, ORANGE), strict=True)
COLUMNS = {
    "cluster": ("Kind", ""),
    "sites": ("Sites", ","),
    "meters": ("Meters", ","),
    "peak_kw": ("Median daily peak (kW)", ",.2f"),
}


@dataclass(frozen=True, eq=False, repr=False)
class HotspotStudy(Result):
    """The `meters`, each with its peak and its kind of cluster."""

    settings: HotspotSettings
    customers: Customers
    meters: gpd.GeoDataFrame

    def headline(self) -> Finding:
        sites = self.meters.groupby("cluster")["site"].nunique()
        tested = sites.drop(UNTESTED, errors="ignore").sum()
        marked = sites.reindex(QUADRANTS, fill_value=0).to_dict()
        text = (
            f"Of {count(tested, 'site')} tested, {marked['hot spot']:,} lie in hot spots of peak "
            f"load and {marked['cold spot']:,} in cold spots."
        )
        return Finding("hot_spots", text, sites_tested=tested, sites=marked)

    def contents(self) -> Contents:
        customers, meters = self.customers, self.meters.rename_axis("meter_id").reset_index()
        kinds = meters.groupby("cluster").agg(
            sites=("site", "nunique"), meters=("site", "size"), peak_kw=("peak_kw", "median")
        )
        text = (
            f"The tests are corrected for their number: about {self.settings.false_share * 100:g}% "
            "of the marked sites at most should be chance."
        )
        findings = [self.headline(), Finding("false_discovery_rate", text)]
        parts = [
            customers.map(meters, meters["cluster"], COLOURS, "Meters, by kind of cluster."),
            Table(kinds.reset_index(), COLUMNS),
            "A meter's peak is the highest hour of a day, averaged over its days. Meters are "
            "compared on the same days, so a short history or its season favours none. A hot spot "
            "is a site with a high peak among high neighbours. It says nothing of a cable's spare "
            "capacity.",
        ]
        sections, files = [Section("Result", parts)], customers.files("hotspots", meters)
        contents = Contents(
            "Hot spots of peak load",
            findings,
            sections,
            findings[0].data,
            files,
            zone_names=customers.known.names,
        )
        return with_readings(contents, customers.repaired, customers.excluded)
