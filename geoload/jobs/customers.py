"""Three questions put to each customer's mean week: unusual meters, addresses and hot spots."""

from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import pandas as pd

from geoload import spatial
from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import exclude, first_reasons
from geoload.jobs.addresses.address_points import read_addresses
from geoload.jobs.addresses.expected_weeks import Estimates, estimate_addresses
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.hotspots.daily_peaks import compare_peaks, daily_peaks
from geoload.jobs.hotspots.local_moran import find_hotspots
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.unusual.ranking import rank_unusual
from geoload.jobs.unusual.settings import AddressSettings, CustomerSettings, HotspotSettings
from geoload.jobs.zones.map_inputs import unmatched
from geoload.prepare import Repaired, screen


@dataclass(frozen=True, eq=False, repr=False)
class Customers:
    """The mean week in kW of each meter that takes part, and why each other one does not."""

    known: KnownZones
    repaired: Repaired
    weeks_kw: pd.DataFrame
    excluded: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class UnusualStudy(Result):
    """The `ranking` of the meters, the most unusual first."""

    customers: Customers
    ranking: gpd.GeoDataFrame

    def contents(self) -> Contents:
        from geoload.jobs.customers_report import unusual_contents

        return unusual_contents(self)


@dataclass(frozen=True, eq=False, repr=False)
class AddressStudy(Result):
    """The `addresses` as they were read, and their `estimates` on the same index."""

    customers: Customers
    addresses: gpd.GeoDataFrame
    estimates: Estimates
    notes: list[str]

    def contents(self) -> Contents:
        from geoload.jobs.customers_report import address_contents

        return address_contents(self)


@dataclass(frozen=True, eq=False, repr=False)
class HotspotStudy(Result):
    """The `meters`, each with its peak and its kind of cluster."""

    settings: HotspotSettings
    customers: Customers
    meters: gpd.GeoDataFrame

    def contents(self) -> Contents:
        from geoload.jobs.customers_report import hotspot_contents

        return hotspot_contents(self)


def run_unusual(readings: Any, zones: Any, **options: Any) -> UnusualStudy:
    """Do what `geoload unusual` does. Inputs are paths or objects; options are the command's."""
    settings = CustomerSettings.of(readings=readings, zones=zones, **options)
    known, repaired = _load(settings, KnownZones.of(zones))
    shops = known.meters.index[known.meters.filter(["commercial"]).any(axis=1)]
    marked = exclude("commercial", pd.Series("marked as commercial", shops))
    customers = _customers(repaired, known, marked)
    ranking = rank_unusual(customers.weeks_kw, known.meters["around"])
    ranking.insert(1, "zone", known.meters["around"])
    return UnusualStudy(settings, customers, _located(ranking, known))


def run_addresses(readings: Any, zones: Any, addresses: Any, **options: Any) -> AddressStudy:
    """Do what `geoload addresses` does. Inputs are paths or objects; options are the command's."""
    settings = AddressSettings.of(readings=readings, zones=zones, addresses=addresses, **options)
    known = KnownZones.of(zones)
    points, bills_kwh, notes = read_addresses(
        addresses, settings.bill_column, crs=settings.crs, encoding=settings.encoding
    )
    known, repaired = _load(settings, known)
    zoneless = known.meters.index[known.meters["zone"].isna()]
    unwanted = first_reasons(
        exclude("zones", pd.Series("in no zone", zoneless)),
        exclude("cleaning", pd.Series("too large to stand for an address", repaired.outsized)),
    )
    customers = _customers(repaired, known, unwanted)
    estimates = estimate_addresses(
        points.geometry, known.areas, known.meters, customers.weeks_kw, bills_kwh
    )
    return AddressStudy(settings, customers, points, estimates, notes)


def run_hotspots(readings: Any, zones: Any, **options: Any) -> HotspotStudy:
    """Do what `geoload hotspots` does. Inputs are paths or objects; options are the command's."""
    settings = HotspotSettings.of(readings=readings, zones=zones, **options)
    known, repaired = _load(settings, KnownZones.of(zones))
    nowhere = known.meters.index[known.meters.geometry.isna()]
    customers = _customers(repaired, known, exclude("map", pd.Series("no coordinates", nowhere)))
    with progress.stage("Comparing peaks", 0.7, 0.8):
        hourly = customers.repaired.readings.select(customers.weeks_kw.index)
        daily_kw = pd.concat(hourly.map(daily_peaks, "Finding daily peaks"))
        gappy = daily_kw.index[daily_kw.isna().all(axis=1)]
        peaks = compare_peaks(daily_kw.drop(gappy))
    left_out = exclude("cleaning", pd.Series("no day is complete enough to show its peak", gappy))
    customers = replace(customers, excluded=first_reasons(customers.excluded, left_out))
    meters = known.meters.loc[peaks.index]
    with progress.stage("Testing for clusters", 0.8, 1):
        graph = spatial.neighbour_graph(meters, [known.barriers])
        clusters = find_hotspots(peaks, meters.geometry, graph, settings.false_share)
    clusters.insert(0, "zone", meters["zone"])
    return HotspotStudy(settings, customers, _located(clusters, known))


def _load(settings: CustomerSettings, known: KnownZones) -> tuple[KnownZones, Repaired]:
    with progress.stage("Reading", 0, 0.4):
        known, loaded = known.load(settings)
    with progress.stage("Cleaning readings", 0.4, 0.5):
        return known, loaded.repaired()


def _customers(repaired: Repaired, known: KnownZones, unwanted: pd.DataFrame) -> Customers:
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


def _located(table: pd.DataFrame, known: KnownZones) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(table, geometry=known.meters.geometry.reindex(table.index))
