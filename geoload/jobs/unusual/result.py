"""The result of `geoload unusual`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.customers import Customers, customers_map, with_readings
from geoload.jobs.unusual.plots import week_pairs
from geoload.jobs.unusual.ranking import LEAD_AT
from geoload.report import Picture, Table
from geoload.report.point_maps import QUIET
from geoload.report.style import PALETTE

PLOTTED = 6


BLUE, ORANGE, GREEN, PINK, RED, SKY = PALETTE[:6]


@dataclass(frozen=True, eq=False, repr=False)
class UnusualStudy(Result):
    """The `ranking` of the meters, the most unusual first."""

    customers: Customers
    ranking: gpd.GeoDataFrame

    def contents(self) -> Contents:
        customers, ranking = self.customers, self.ranking.rename_axis("meter_id").reset_index()
        leads, weeks = ranking[ranking["lead"]], customers.weeks_kw
        signs = leads["sign"].value_counts()
        tally = ", ".join(f"{sign} ({number:,})" for sign, number in signs.items())
        findings = [
            f"{count(len(leads), 'lead')} to check among {count(len(ranking), 'meter')}"
            + (f": {tally}." if tally else "."),
            "A lead is no finding. Working from home, an electric car or an empty house can "
            "give the same week.",
        ]
        top = ranking.head(PLOTTED)
        usual = (
            weeks.groupby(self.ranking["zone"]).median().reindex(top["zone"]).fillna(weeks.median())
        )
        own = weeks.loc[top["meter_id"]].set_axis(
            top["rank"].astype("str") + ". " + top["meter_id"].str[:40]
        )
        colours = {"no lead": QUIET} | dict(
            zip(LEAD_AT.index, (RED, BLUE, PINK, GREEN), strict=True)
        )
        columns = {
            "rank": ("Rank", ","),
            "meter_id": ("Meter", ""),
            "zone": ("Zone", ".0f"),
            "score": ("Score", ".2f"),
            "evidence": ("Evidence", ""),
        }
        parts = [
            customers_map(
                customers, ranking, ranking["sign"].fillna("no lead"), colours, "Leads, by sign."
            ),
            Picture(
                week_pairs(
                    own, usual, ("the meter", "median of its zone, or of the area if in none")
                ),
                "The mean weeks at the top of the ranking.",
            ),
            Table(leads, columns) if len(leads) else None,
            "A score of 1 or more makes a lead. It is no probability. unusual.csv ranks every "
            "meter.",
        ]
        files = {
            "unusual.gpkg": ranking,
            "unusual.csv": pd.DataFrame(ranking.drop(columns="geometry")),
        }
        summary = {"meters": len(ranking), "leads": len(leads), "signs": signs.to_dict()}
        return with_readings("Unusual customers", findings, parts, summary, files, customers)
