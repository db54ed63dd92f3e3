"""The result of `geoload addresses`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.readings import WEEK_HOURS
from geoload.jobs.addresses.expected_weeks import Estimates
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.customers import Customers, customers_map, with_readings
from geoload.report import Table
from geoload.report.style import INK, type_colours
from geoload.report.words import quantity


@dataclass(frozen=True, eq=False, repr=False)
class AddressStudy(Result):
    """The `addresses` as they were read, and their `estimates` on the same index."""

    customers: Customers
    addresses: gpd.GeoDataFrame
    estimates: Estimates
    notes: list[str]

    def contents(self) -> Contents:
        customers, table = self.customers, self.estimates.table.reset_index(drop=True)
        areas, estimated = customers.known.areas, table["scale"].notna()
        words = areas.groupby("type").first().get("type_name", pd.Series(dtype="str"))
        table.insert(2, "type_name", table["type"].map(words).astype("str"))
        table.insert(0, "row", table.index + 1)
        bases = table["basis"].value_counts()
        findings = [
            f"Addresses with an expected week: {estimated.sum():,} of {len(table):,}. Together "
            f"they should use {quantity(table['week_kwh'].sum(), 'Wh')} a week.",
            *(f"{basis.capitalize()}: {number:,}." for basis, number in bases.items()),
            *self.notes,
            "An expected week is the mean of many customers. One home's own week will differ, and "
            "its peaks will be higher.",
        ]
        kinds = (
            "Type " + table["type"].astype("str") + (": " + table["type_name"]).fillna("")
        ).fillna("in no zone")
        by_type = type_colours(sorted(customers.known.meters["type"].dropna().unique()))
        colours = table["type"].astype(object).map(by_type).fillna(INK).groupby(kinds).first()
        zones = table.groupby("zone").agg(
            addresses=("row", "size"),
            type=("type", "first"),
            type_share=("type_share", "first"),
            week_kwh=("week_kwh", "sum"),
        )
        columns = {
            "zone": ("Zone", ""),
            "addresses": ("Addresses", ","),
            "type": ("Likely type", ""),
            "type_share": ("Its share of the zone's meters", ".0%"),
            "week_kwh": ("Expected kWh a week", ",.0f"),
        }
        parts = [
            customers_map(
                customers, self.addresses, kinds, colours.to_dict(), "Addresses, by likely type."
            ),
            Table(zones.reset_index(), columns),
        ]
        layer = _beside(self.addresses.reset_index(drop=True), table)
        rows = table.loc[estimated, "row"].to_numpy(np.int32)
        weeks = {
            "row": rows.repeat(WEEK_HOURS),
            "hour_of_week": np.tile(np.arange(WEEK_HOURS, dtype=np.int16), len(rows)),
            "kw": self.estimates.weeks_kw().to_numpy().ravel(),
        }
        files = {
            "addresses.gpkg": layer,
            "addresses.csv": pd.DataFrame(layer.drop(columns="geometry")),
            "expected_weeks.parquet": pd.DataFrame(weeks, copy=False),
        }
        summary = {"addresses": len(table), "estimated": estimated.sum(), "basis": bases.to_dict()}
        return with_readings(
            "Customers without a smart meter", findings, parts, summary, files, customers
        )


def _beside(addresses: gpd.GeoDataFrame, table: pd.DataFrame) -> gpd.GeoDataFrame:
    """Keep the user's columns, under another name where a GeoPackage would confuse two."""
    taken, names = {*table.columns, "fid", "geom"}, []
    for name in addresses.columns:
        while name.casefold() in taken:
            name = f"in_{name}"
        taken.add(name.casefold())
        names.append(name)
    return addresses.set_axis(names, axis=1).join(table)
