"""The result of `geoload addresses`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.core.readings import WEEK_HOURS
from geoload.jobs.addresses.expected_weeks import Estimates
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.customers import Customers, layer_and_table
from geoload.jobs.own_columns import set_apart
from geoload.jobs.readings_report import with_readings
from geoload.jobs.zone_names import named
from geoload.report import Section, Table
from geoload.report.style import INK, type_colours

COLUMNS = {
    "zone": ("Zone", ""),
    "addresses": ("Addresses", ","),
    "type": ("Likely type", ""),
    "type_share": ("Its share of the zone's meters", ".0%"),
    "week_kwh": ("Expected kWh a week", ",.0f"),
}
ONLY_MEANS = Finding(
    "only_means",
    "An expected week is the mean of many customers. One home's own week will differ, and its "
    "peaks will be higher.",
)


@dataclass(frozen=True, eq=False, repr=False)
class AddressStudy(Result):
    """The `addresses` as they were read, and their `estimates` on the same index."""

    customers: Customers
    addresses: gpd.GeoDataFrame
    estimates: Estimates
    notes: list[Finding]

    def headline(self) -> Finding:
        table = self.estimates.table
        estimated, week_kwh = table["scale"].count(), table["week_kwh"].sum()
        text = (
            f"Addresses with an expected week: {estimated:,} of {len(table):,}. Together they "
            f"should use {quantity(week_kwh, 'Wh')} a week."
        )
        return Finding("expected_weeks", text, estimated=estimated, week_kwh=week_kwh)

    def _blend(self) -> Finding:
        near = self.estimates.blend.near_share
        text = (
            f"Within a zone, a week takes {near:.0%} of its shape from the eight nearest sites and "
            "the rest from the whole zone. That blend best predicts hidden meters."
        )
        return Finding("blend", text, near_share=near)

    def contents(self) -> Contents:
        customers, table = self.customers, self.estimates.table.reset_index(drop=True)
        areas, estimated = customers.known.areas, table["scale"].notna()
        words = areas.groupby("type").first().get("type_name", pd.Series(dtype="str"))
        table.insert(2, "type_name", table["type"].map(words).astype("str"))
        table.insert(0, "row", table.index + 1)
        bases = table["basis"].value_counts()
        counts = [
            Finding(
                "basis", f"Basis for {number:,} of them: {basis}.", basis=basis, addresses=number
            )
            for basis, number in bases.items()
        ]
        findings = [self.headline(), *counts, self._blend(), *self.notes, ONLY_MEANS]
        kinds = "Type " + table["type"].astype("str") + (": " + table["type_name"]).fillna("")
        kinds = kinds.fillna("in no zone")
        by_type = type_colours(sorted(customers.known.meters["type"].dropna().unique()))
        colours = table["type"].astype(object).map(by_type).fillna(INK).groupby(kinds).first()
        zones = table.groupby("zone").agg(
            addresses=("row", "size"),
            type=("type", "first"),
            type_share=("type_share", "first"),
            week_kwh=("week_kwh", "sum"),
        )
        caption = "Addresses, by likely type."
        picture = customers.map(self.addresses, kinds, colours.to_dict(), caption)
        sections = [Section("Result", [picture, Table(zones.reset_index(), COLUMNS)])]
        names = customers.known.names
        layer = set_apart(
            self.addresses.reset_index(drop=True), [*named(table, names)], "in_"
        ).join(table)
        rows = table.loc[estimated, "row"].to_numpy(np.int32)
        weeks = {
            "row": rows.repeat(WEEK_HOURS),
            "hour_of_week": np.tile(np.arange(WEEK_HOURS, dtype=np.int16), len(rows)),
            "kw": self.estimates.weeks_kw().to_numpy().ravel(),
        }
        files = layer_and_table("addresses", layer)
        files["expected_weeks.parquet"] = pd.DataFrame(weeks, copy=False)
        summary = {"addresses": len(table), "estimated": estimated.sum(), "basis": bases.to_dict()}
        title = "Customers without a smart meter"
        contents = Contents(title, findings, sections, summary, files, zone_names=names)
        return with_readings(contents, customers.repaired, customers.excluded)
