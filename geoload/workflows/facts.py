"""Add a planner's figures to zones."""

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd

from geoload.errors import InputError, some
from geoload.io.numbers import number_column
from geoload.planning.facts import connected_by_zone, meter_facts, zone_facts
from geoload.planning.strata import band_names, strata, stratum_sums
from geoload.prepare import Repaired, group_load, group_loads
from geoload.workflows.zone_layers import Zones


@dataclass(frozen=True, eq=False)
class Facts:
    """The mean week of each stratum, and how many zoned meters lack a connected load."""

    strata: pd.DataFrame
    bands: list[str]
    unconnected: int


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
    try:
        parts = re.split(r"[\s;,]+", given.strip()) if isinstance(given, str) else given
        limits = [float(part) for part in parts]
    except (ValueError, TypeError):
        limits = []
    if not limits or not all(low < high for low, high in pairwise([0, *limits])):
        raise InputError(f'--bands-kwh is "{given}". Give rising numbers, such as "130 500 1000".')
    return limits


def with_facts(
    zones: Zones, repaired: Repaired, connected_kw: pd.Series | None, bands_kwh: Any
) -> tuple[Zones, Facts]:
    readings, zone, limits = repaired.readings, zones.meters["zone"], band_limits(bands_kwh)
    typed = readings.select(zones.meters["type"].dropna().index)
    summed = partial(stratum_sums, meters=zones.meters[["zone", "type"]], limits_kwh=limits)
    layered = strata(pd.concat(typed.map(summed, "Adding up load")), limits)
    city_kw = group_load(readings, pd.Series(0, readings.meter_ids))[0]
    meters = pd.concat(typed.map(meter_facts, "Adding up load"))
    facts = zone_facts(group_loads(readings, zone), city_kw, meters, zone)
    lacking = 0
    if connected_kw is not None:
        facts["conn_kw"] = connected_by_zone(connected_kw, zone)
        facts["demand_f"] = facts["peak_kw"] / facts["conn_kw"]
        lacking = int(connected_kw.reindex(zone.dropna().index).isna().sum())
    table = zones.zones.join(facts.set_axis(facts.index.astype(int)), on="zone")
    shape = table.geometry.name
    table = table[[*table.columns.drop(shape), shape]]
    return replace(zones, zones=table), Facts(layered, band_names(limits), lacking)
