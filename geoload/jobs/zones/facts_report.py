"""The part of a zones result that sizes and ranks the zones."""

from collections.abc import Mapping

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.jobs.readings_report import MOSTLY_MEASURED
from geoload.jobs.zone_names import label, names_of, noun_of
from geoload.jobs.zones import plots
from geoload.jobs.zones.facts import Facts
from geoload.jobs.zones.strata import HOURS
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Section, Table, Weeks
from geoload.report.words import share

DEMAND = {
    "conn_kw": ("Connected, kW", ",.0f"),
    "demand_f": ("Demand factor", ".2f"),
}


def fact_findings(zones: Zones) -> list[Finding]:
    ranked, names = zones.zones.sort_values("save_rank"), names_of(zones.zones)
    return [*_ranking(ranked, names), *_estimates(ranked, names)]


def _ranking(zones: pd.DataFrame, names: Mapping[int, str]) -> list[Finding]:
    if len(zones) < 2 or zones["rank_share"].isna().all():
        return []
    first = zones.iloc[0]
    return [
        Finding(
            "saving_rank",
            f"{label(first['zone'], names)} ranks first for a saving campaign: its meters draw "
            f"{quantity(first['rank_kw'], 'W')} on average, and together "
            f"{share(first['rank_share'], 1)} of the area's peak.",
            zone=first["zone"],
        )
    ]


def _estimates(zones: pd.DataFrame, names: Mapping[int, str]) -> list[Finding]:
    gappy = zones[zones["measured"] < MOSTLY_MEASURED].sort_values("measured")
    if gappy.empty:
        return []
    return [
        Finding(
            "estimated_energy",
            f"In {count(len(gappy), noun_of(zones))}, over {1 - MOSTLY_MEASURED:.0%} of the energy "
            f"fell into gaps and is estimated. {label(gappy['zone'].iloc[0], names)} has the least "
            f"that was measured: {gappy['measured'].iloc[0]:.1%}.",
            zones=len(gappy),
        )
    ]


def facts_section(zones: pd.DataFrame, facts: Facts) -> Section:
    zones, noun = zones.sort_values("save_rank"), noun_of(zones)
    sizes = {
        "zone": ("Zone", ""),
        "energy_kwh": ("Energy, kWh", ",.0f"),
        "measured": ("Of that, measured", ".1%"),
        "peak_kw": ("Peak, kW", ",.0f"),
        "peak_time": ("Peak hour", ""),
        "load_fact": ("Load factor", ".2f"),
        "diversity": ("Diversity factor", ".2f"),
    }
    ranks = {
        "save_rank": ("Rank", ""),
        "zone": ("Zone", "d"),
        "rank_kw": ("Mean kW per meter", ",.2f"),
        "rank_share": ("Share of the area's peak", ".1%"),
    }
    return Section(
        f"{noun.capitalize()} facts",
        [
            Table(zones.sort_values("zone"), sizes | (DEMAND if "conn_kw" in zones else {})),
            "The load factor is the mean load divided by the peak. The diversity factor is the sum "
            "of the meters' own peaks divided by their peak together. Gaps are estimated.",
            f"Without a connected load, and counted at their zone's mean: "
            f"{count(facts.unconnected, 'meter')}."
            if facts.unconnected
            else None,
            f"For a saving campaign, {noun}s are ranked by use per meter and by their share of the "
            "hour in which all meters together peaked, and the two places are added. Outsized "
            f"meters are left out, and each {noun}'s largest meter counts as its second largest."
            if len(zones) > 1
            else None,
            Table(zones, ranks) if len(zones) > 1 else None,
            "There are no tariff strata, since these meters are far larger than the bands of "
            f"households. Most use {facts.bands[-1]} a month; --bands-kwh sets other limits."
            if facts.strata is None
            else None,
        ],
    )


def strata_sections(zones: Zones, facts: Facts) -> list[Section]:
    if facts.strata is None:
        return []
    area = facts.strata[facts.strata["zone"].isna()]
    weeks = {
        zones.names[number]: rows.set_index(["band", "meters"])[HOURS]
        for number, rows in area.groupby("type")
    }
    caption = (
        "The mean week of each type's meters, by their monthly consumption, with the number of "
        "meters. strata.csv has the same for each zone."
    )
    return [
        Section(
            "Tariff strata",
            [Weeks(plots.strata_weeks(weeks, facts.bands), caption, "{} per meter")],
        )
    ]
