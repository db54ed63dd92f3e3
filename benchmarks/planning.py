"""Planted shops in the ranking, and the weeks of meters that the zones never saw."""

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd

import geoload as gl
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES
from geoload.jobs.addresses.expected_weeks import WEEKS_PER_MONTH
from geoload.jobs.addresses.workflow import run_addresses
from geoload.jobs.unusual.workflow import run_unusual
from geoload.jobs.zones.settings import ZoneRecipe
from geoload.jobs.zones.workflow import draw_zones
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare import repair
from geoload.sample import sample_city

SHOPS = 15
HIDDEN_SHARE = 0.2


def figures() -> Iterator[Figure]:
    yield from _shops()
    city = sample_city()
    readings, meters = gl.read_readings(city.readings), gl.read_meters(city.meters)
    homes = meters[~meters["commercial"]]
    yield from _hidden("sample city", readings, homes, [city.river, city.industry])
    for case in CASES[:2]:
        folder = DATA / case.folder
        readings = gl.read_readings(folder / case.file, value_column="value", **case.options)
        meters = gl.read_meters(folder / "locations.csv").assign(commercial=False)
        yield from _hidden(
            case.folder, readings, meters, [gl.read_barriers(folder / str(case.water))]
        )


def _zones(
    readings: gl.Readings, meters: gpd.GeoDataFrame, barriers: list[gpd.GeoDataFrame]
) -> Zones:
    repaired = repair(readings.select(meters.index))
    return draw_zones(repaired, meters, barriers, ZoneRecipe(), test_zones=False).zones


def _shops() -> Iterator[Figure]:
    city = sample_city(seed=1, hidden_shops=SHOPS)
    readings, meters = gl.read_readings(city.readings), gl.read_meters(city.meters)
    zones = _zones(readings, meters, [city.river, city.industry])
    kw = readings.to_frame()
    shops = meters.index[(meters["habit"] == "shop") & ~meters["commercial"]]
    kw[shops] *= kw.clip(upper=20).mean().median() / kw[shops].clip(upper=20).mean()
    for what, given in {
        "": readings,
        ", shrunk to a home's use": gl.Readings.from_frame(kw),
    }.items():
        study = run_unusual(given, zones)
        top = len(study.ranking) // 20
        found = study.ranking.index[:top].isin(shops).sum()
        by_use = study.ranking["week_kwh"].nlargest(top).index.isin(shops).sum()
        wrong = (study.ranking["lead"] & ~study.ranking.index.isin(shops)).sum()
        yield Figure(
            f"Planted shops in the top 5% of the sample city{what}",
            f"{found} of {SHOPS}; {wrong} homes are leads too",
            f"ranked by use alone: {by_use}",
        )


def _hidden(
    name: str,
    readings: gl.Readings,
    meters: gpd.GeoDataFrame,
    barriers: list[gpd.GeoDataFrame],
) -> Iterator[Figure]:
    """Hide whole sites, or a feeder would be estimated from its own substation."""
    meters = meters[meters.geometry.notna()]
    site = pd.factorize(meters.geometry.to_wkb())[0]
    hide = (np.random.default_rng(0).random(site.max() + 1) < HIDDEN_SHARE)[site]
    zones = _zones(readings, meters[~hide], barriers)
    own = gl.clean(readings.select(meters.index[hide])).readings
    truth = gl.typical_weeks(own, scale=False).groupby("meter_id").mean()
    points = meters.loc[truth.index].assign(bill=truth.sum(axis=1).astype(float) * WEEKS_PER_MONTH)
    for column in (None, "bill"):
        study = run_addresses(
            readings.select(meters.index[~hide]), zones, points, bill_column=column
        )
        expected = study.estimates.weeks_kw()
        real, city = (
            truth.loc[expected.index].to_numpy(),
            study.customers.weeks_kw.mean().to_numpy(),
        )
        naive = np.outer(real.sum(axis=1) / city.sum(), city) if column else city
        ratio = np.abs(expected.to_numpy() - real).mean() / np.abs(naive - real).mean()
        yield Figure(
            f"Hidden meters, {name}{', with bills' if column else ''}",
            f"{ratio:.2f} ({len(real)} of {len(truth)} have an estimate)",
            "the city's mean week: 1",
        )
