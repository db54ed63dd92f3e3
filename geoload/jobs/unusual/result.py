"""The result of `geoload unusual`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.customers import Customers
from geoload.jobs.readings_report import with_readings
from geoload.jobs.unusual.plots import week_pairs
from geoload.jobs.unusual.ranking import LEAD_AT
from geoload.report import Picture, Section, Table
from geoload.report.style import BLUE, GREEN, PINK, QUIET, RED

PLOTTED = 6
COLOURS = {"no lead": QUIET} | dict(zip(LEAD_AT.index, (RED, BLUE, PINK, GREEN), strict=True))
COLUMNS = {
    "rank": ("Rank", ","),
    "meter_id": ("Meter", ""),
    "zone": ("Zone", ".0f"),
    "score": ("Score", ".2f"),
    "evidence": ("Evidence", ""),
}
ONLY_LEADS = Finding(
    "only_leads",
    "A lead is no finding. Working from home, an electric car or an empty house can give the same "
    "week.",
)


@dataclass(frozen=True, eq=False, repr=False)
class UnusualStudy(Result):
    """The `ranking` of the meters, the most unusual first."""

    customers: Customers
    ranking: gpd.GeoDataFrame

    def headline(self) -> Finding:
        meters, leads = len(self.ranking), self.ranking["lead"].sum()
        signs = self.ranking["sign"].value_counts().to_dict()
        tally = ", ".join(f"{sign} ({number:,})" for sign, number in signs.items())
        text = f"{count(leads, 'lead')} to check among {count(meters, 'meter')}"
        text += f": {tally}." if tally else "."
        return Finding("leads", text, meters=meters, leads=leads, signs=signs)

    def contents(self) -> Contents:
        customers, ranking = self.customers, self.ranking.rename_axis("meter_id").reset_index()
        top, weeks = ranking.head(PLOTTED), customers.weeks_kw
        by_zone = weeks.groupby(self.ranking["zone"]).median()
        usual = by_zone.reindex(top["zone"]).fillna(weeks.median())
        titles = top["rank"].astype("str") + ". " + top["meter_id"].str[:40]
        pairs = week_pairs(weeks.loc[top["meter_id"]].set_axis(titles), usual)
        parts = [
            customers.map(ranking, ranking["sign"].fillna("no lead"), COLOURS, "Leads, by sign."),
            Picture(pairs, "The mean weeks at the top of the ranking."),
            Table(ranking[ranking["lead"]], COLUMNS),
            "A score of 1 or more makes a lead. It is no probability. unusual.csv ranks every "
            "meter.",
        ]
        findings, sections = [self.headline(), ONLY_LEADS], [Section("Result", parts)]
        files = customers.files("unusual", ranking)
        contents = Contents(
            "Unusual customers",
            findings,
            sections,
            findings[0].data,
            files,
            zone_names=customers.known.names,
        )
        return with_readings(contents, customers.repaired, customers.excluded)
