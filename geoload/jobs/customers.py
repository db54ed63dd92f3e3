"""The mean week of each customer, for the jobs that ask about single ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import first_reasons
from geoload.jobs.base_result import Contents
from geoload.jobs.inputs import unmatched
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.readings_report import (
    readings_section,
    readings_summary,
    reasons_table,
    with_suspects,
)
from geoload.jobs.shared_options import CustomerSettings
from geoload.prepare import Repaired, screen
from geoload.report import Picture, Section
from geoload.report.point_maps import kinds_map


@dataclass(frozen=True, eq=False, repr=False)
class Customers:
    """The mean week in kW of each meter that takes part, and why each other one does not."""

    known: KnownZones
    repaired: Repaired
    weeks_kw: pd.DataFrame
    excluded: pd.DataFrame


def load_for_zones(settings: CustomerSettings, known: KnownZones) -> tuple[KnownZones, Repaired]:
    with progress.stage("Reading", 0, 0.4):
        known, loaded = known.load(settings)
    with progress.stage("Cleaning readings", 0.4, 0.5):
        return known, loaded.repaired()


def customers_of(repaired: Repaired, known: KnownZones, unwanted: pd.DataFrame) -> Customers:
    readings = repaired.readings
    strangers = unmatched(readings.meter_ids, known.meters.index)
    with progress.stage("Checking each meter", 0.5, 0.6):
        cleaned = screen(repaired)
    excluded = first_reasons(strangers, cleaned.excluded, unwanted)
    kept = cleaned.readings.select(readings.meter_ids.difference(excluded["meter_id"]))
    if not len(kept.meter_ids):
        raise InputError(
            f"No meter is left to work with; most are: {excluded['reason'].mode()[0]}. "
            "Give a week or more of readings for the zones' meters."
        )
    with progress.stage("Building mean weeks", 0.6, 0.7):
        weeks_kw = repaired.account.mean_weeks(kept)
    return Customers(known, repaired, weeks_kw, excluded)


def located(table: pd.DataFrame, known: KnownZones) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(table, geometry=known.meters.geometry.reindex(table.index))


CROPPED = "Points far from the zones are off the map."


def customers_map(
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


def with_readings(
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
