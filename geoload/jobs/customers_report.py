"""The words and files of `geoload unusual`, `geoload addresses` and `geoload hotspots`."""

from collections.abc import Mapping, Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.errors import count
from geoload.core.readings import WEEK_HOURS
from geoload.jobs.base_result import Contents
from geoload.jobs.customers import AddressStudy, Customers, HotspotStudy, UnusualStudy
from geoload.jobs.hotspots.local_moran import NO_CLUSTER, QUADRANTS, UNTESTED
from geoload.jobs.readings_report import (
    readings_section,
    readings_summary,
    reasons_table,
    with_suspects,
)
from geoload.jobs.unusual.ranking import LEAD_AT
from geoload.report import Picture, Section, Table
from geoload.report.point_maps import QUIET, kinds_map, week_pairs
from geoload.report.style import INK, PALETTE, type_colours
from geoload.report.words import quantity

BLUE, ORANGE, GREEN, PINK, RED, SKY = PALETTE[:6]
PLOTTED = 6
CROPPED = "Points far from the zones are off the map."


def unusual_contents(study: UnusualStudy) -> Contents:
    customers, ranking = study.customers, study.ranking.rename_axis("meter_id").reset_index()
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
        weeks.groupby(study.ranking["zone"]).median().reindex(top["zone"]).fillna(weeks.median())
    )
    own = weeks.loc[top["meter_id"]].set_axis(
        top["rank"].astype("str") + ". " + top["meter_id"].str[:40]
    )
    colours = {"no lead": QUIET} | dict(zip(LEAD_AT.index, (RED, BLUE, PINK, GREEN), strict=True))
    columns = {
        "rank": ("Rank", ","),
        "meter_id": ("Meter", ""),
        "zone": ("Zone", ".0f"),
        "score": ("Score", ".2f"),
        "evidence": ("Evidence", ""),
    }
    parts = [
        _map(customers, ranking, ranking["sign"].fillna("no lead"), colours, "Leads, by sign."),
        Picture(
            week_pairs(own, usual, ("the meter", "median of its zone, or of the area if in none")),
            "The mean weeks at the top of the ranking.",
        ),
        Table(leads, columns) if len(leads) else None,
        "A score of 1 or more makes a lead. It is no probability. unusual.csv ranks every meter.",
    ]
    files = {"unusual.gpkg": ranking, "unusual.csv": pd.DataFrame(ranking.drop(columns="geometry"))}
    summary = {"meters": len(ranking), "leads": len(leads), "signs": signs.to_dict()}
    return _contents("Unusual customers", findings, parts, summary, files, customers)


def address_contents(study: AddressStudy) -> Contents:
    customers, table = study.customers, study.estimates.table.reset_index(drop=True)
    areas, estimated = customers.known.areas, table["scale"].notna()
    words = areas.groupby("type").first().get("type_name", pd.Series(dtype="str"))
    table.insert(2, "type_name", table["type"].map(words).astype("str"))
    table.insert(0, "row", table.index + 1)
    bases = table["basis"].value_counts()
    findings = [
        f"Addresses with an expected week: {estimated.sum():,} of {len(table):,}. Together they "
        f"should use {quantity(table['week_kwh'].sum(), 'Wh')} a week.",
        *(f"{basis.capitalize()}: {number:,}." for basis, number in bases.items()),
        *study.notes,
        "An expected week is the mean of many customers. One home's own week will differ, and "
        "its peaks will be higher.",
    ]
    kinds = ("Type " + table["type"].astype("str") + (": " + table["type_name"]).fillna("")).fillna(
        "in no zone"
    )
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
        _map(customers, study.addresses, kinds, colours.to_dict(), "Addresses, by likely type."),
        Table(zones.reset_index(), columns),
    ]
    layer = _beside(study.addresses.reset_index(drop=True), table)
    rows = table.loc[estimated, "row"].to_numpy(np.int32)
    weeks = {
        "row": rows.repeat(WEEK_HOURS),
        "hour_of_week": np.tile(np.arange(WEEK_HOURS, dtype=np.int16), len(rows)),
        "kw": study.estimates.weeks_kw().to_numpy().ravel(),
    }
    files = {
        "addresses.gpkg": layer,
        "addresses.csv": pd.DataFrame(layer.drop(columns="geometry")),
        "expected_weeks.parquet": pd.DataFrame(weeks, copy=False),
    }
    summary = {"addresses": len(table), "estimated": estimated.sum(), "basis": bases.to_dict()}
    return _contents("Customers without a smart meter", findings, parts, summary, files, customers)


def _beside(addresses: gpd.GeoDataFrame, table: pd.DataFrame) -> gpd.GeoDataFrame:
    """Keep the user's columns, under another name where a GeoPackage would confuse two."""
    taken, names = {*table.columns, "fid", "geom"}, []
    for name in addresses.columns:
        while name.casefold() in taken:
            name = f"in_{name}"
        taken.add(name.casefold())
        names.append(name)
    return addresses.set_axis(names, axis=1).join(table)


def hotspot_contents(study: HotspotStudy) -> Contents:
    meters = study.meters.rename_axis("meter_id").reset_index()
    kinds = meters.groupby("cluster").agg(
        sites=("site", "nunique"), meters=("site", "size"), peak_kw=("peak_kw", "median")
    )
    sites = kinds["sites"].reindex(QUADRANTS, fill_value=0)
    tested = kinds["sites"].drop(UNTESTED, errors="ignore").sum()
    findings = [
        f"Of {count(tested, 'site')} tested, {sites['hot spot']:,} lie in hot spots of peak load "
        f"and {sites['cold spot']:,} in cold spots.",
        f"The tests are corrected for their number: about {study.settings.false_share * 100:g}% "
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
        _map(study.customers, meters, meters["cluster"], colours, "Meters, by kind of cluster."),
        Table(kinds.reset_index(), columns),
        "A meter's peak is the highest hour of a day, averaged over its days. Meters are compared "
        "on the same days, so a short history or its season favours none. A hot spot is a site "
        "with a high peak among high neighbours. It says nothing of a cable's spare capacity.",
    ]
    files = {"hotspots.gpkg": meters, "hotspots.csv": pd.DataFrame(meters.drop(columns="geometry"))}
    summary = {"sites_tested": tested, "sites": sites.to_dict()}
    return _contents("Hot spots of peak load", findings, parts, summary, files, study.customers)


def _map(
    customers: Customers,
    points: gpd.GeoDataFrame,
    kinds: pd.Series,
    colours: Mapping[str, str],
    caption: str,
) -> Picture | None:
    areas, barriers = customers.known.areas, customers.known.barriers
    return (
        Picture(kinds_map(points, kinds, colours, areas, barriers), f"{caption} {CROPPED}")
        if len(areas)
        else None
    )


def _contents(
    title: str,
    findings: list[str],
    parts: Sequence[Any],
    summary: dict[str, Any],
    files: dict[str, Any],
    customers: Customers,
) -> Contents:
    """Add what was read, and which meters took no part."""
    excluded = customers.excluded
    sections = [Section("Result", parts), readings_section(customers.repaired)]
    if len(excluded):
        sections.append(Section("Meters left out", [reasons_table(excluded)]))
    summary = summary | {"excluded": len(excluded)} | readings_summary(customers.repaired)
    contents = Contents(title, findings, sections, summary, files | {"excluded.csv": excluded})
    return with_suspects(contents, customers.repaired)
