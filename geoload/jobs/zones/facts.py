"""Add a planner's figures to zones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd

from geoload.core.errors import InputError, some
from geoload.core.ids import is_among
from geoload.io.formats.number_columns import number_column
from geoload.io.parse.typed_numbers import number_list
from geoload.jobs.zone_names import names_of
from geoload.jobs.zones.load_figures import (
    connected_by_zone,
    is_steady,
    load_facts,
    meter_facts,
    saving_ranks,
    zone_facts,
)
from geoload.jobs.zones.strata import band_names, outgrows, strata, stratum_sums
from geoload.jobs.zones.traits import zone_traits
from geoload.jobs.zones.zone_curves import LoadCurves
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare import Repaired

FIELDS = [
    *("peak_kw", "peak_time", "energy_kwh", "measured", "load_fact", "diversity", "kw_meter"),
    *("peak_share", "top_share", "top_kwh", "top_kw", "rank_kw", "rank_share", "save_rank"),
]


@dataclass(frozen=True, eq=False)
class Portraits:
    """The zones' `curves`, those of the whole `area`, and a sentence on each zone's `traits`."""

    curves: LoadCurves
    area: LoadCurves
    traits: pd.Series


@dataclass(frozen=True, eq=False)
class Facts:
    """What is known of zones beyond the fields of their layer.

    Attributes
    ----------
    strata, bands
        The mean week of each stratum, and the bands' names. `strata` is None where the meters
        are far larger than the bands, as substations are.
    unconnected
        How many zoned meters lack a connected load.
    portraits
        None without any zone.
    """

    strata: pd.DataFrame | None
    bands: list[str]
    unconnected: int
    portraits: Portraits | None


def connected_load(meters: pd.DataFrame, column: str | None) -> pd.Series | None:
    """Return each meter's connected load in kW, null where it is blank or zero."""
    if column is None:
        return None
    values = number_column(meters, column, "The meters", "--connected-column")
    if (values < 0).any():
        raise InputError(
            f'The meters\' column "{column}" is negative for {some(values.index[values < 0])}. '
            "Give the connected load in kW, or leave it blank."
        )
    return values.where(values > 0)


def band_limits(given: Any) -> list[float]:
    """Read limits from text or a list.

    >>> band_limits("130; 500 1000")
    [130.0, 500.0, 1000.0]
    """
    remedy = 'Give rising numbers, such as "130 500 1000".'
    return number_list(given, "--bands-kwh", remedy, _rising)


def _rising(limits: list[float]) -> bool:
    return bool(limits) and all(low < high for low, high in pairwise([0, *limits]))


def with_facts(zones: Zones, repaired: Repaired, bands_kwh: Any) -> tuple[Zones, Facts]:
    account, zone, limits = repaired.account, zones.meters["zone"], band_limits(bands_kwh)
    summed = partial(stratum_sums, meters=zones.meters[["zone", "type"]], limits_kwh=limits)
    layered = strata(pd.concat(account.map(summed, zones.meters["type"].dropna().index)), limits)
    facts, portraits = pd.DataFrame(columns=FIELDS), None
    if zone.count():
        facts, portraits = _figures(repaired, zone.dropna().astype(int), names_of(zones.zones))
    lacking = 0
    if (connected_kw := zones.meters.get("connected_kw")) is not None:
        facts["conn_kw"] = connected_by_zone(connected_kw, zone)
        facts["demand_f"] = facts["peak_kw"] / facts["conn_kw"]
        lacking = int(connected_kw.reindex(zone.dropna().index).isna().sum())
    table = zones.zones.join(facts.set_axis(facts.index.astype(int)), on="zone")
    shape = table.geometry.name
    table = table[[*table.columns.drop(shape), shape]]
    banded = None if outgrows(layered, limits) else layered
    return replace(zones, zones=table), Facts(banded, band_names(limits), lacking, portraits)


def _figures(
    repaired: Repaired, zone: pd.Series, names: Mapping[int, str]
) -> tuple[pd.DataFrame, Portraits]:
    account, ids = repaired.account, repaired.account.service.index
    area_kw = account.load(pd.Series(is_among(ids, repaired.outsized), ids))
    sound_kw, city_kw = area_kw[False], area_kw.sum(axis=1)
    meters = pd.concat(account.map(partial(meter_facts, area_peak=sound_kw.idxmax()), zone.index))
    batches = [(load_facts(kw, city_kw.idxmax()), LoadCurves.of(kw)) for kw in account.loads(zone)]
    facts = zone_facts(pd.concat(loads for loads, _ in batches), city_kw, meters, zone)
    sound = meters.drop(repaired.outsized, errors="ignore")
    ranks = saving_ranks(sound, zone, sound_kw.max())
    measured = account.measured_share(repaired.measured, zone, meters["size_kwh"])
    facts = facts.assign(measured=measured).join(ranks)
    last_without_rank = facts["save_rank"].rank(method="first", na_option="bottom").astype(int)
    curves, area = LoadCurves.joined(one for _, one in batches), LoadCurves.of(sound_kw.to_frame(0))
    sized = facts.assign(meters=zone.value_counts(), steady=is_steady(meters, zone, len(city_kw)))
    usual_kw = (sound["energy_kwh"] / sound["hours"]).mean()
    portraits = Portraits(curves, area, zone_traits(sized, curves, area, usual_kw, names))
    return facts.assign(save_rank=last_without_rank)[FIELDS], portraits
