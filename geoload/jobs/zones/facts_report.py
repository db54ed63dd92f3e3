"""The part of a zones result that sizes and ranks the zones."""

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.readings_report import MOSTLY_MEASURED
from geoload.jobs.zones import plots
from geoload.jobs.zones.facts import Facts
from geoload.jobs.zones.strata import HOURS
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Picture, Section, Table
from geoload.report.words import share

DEMAND = {
    "conn_kw": ("Connected, kW", ",.0f"),
    "demand_f": ("Demand factor", ".2f"),
}


def fact_findings(zones: Zones) -> list[Finding]:
    ranked = zones.zones.sort_values("save_rank")
    return [*_ranking(ranked), *_estimates(ranked)]


def _ranking(zones: pd.DataFrame) -> list[Finding]:
    if len(zones) < 2 or zones["rank_share"].isna().all():
        return []
    first = zones.iloc[0]
    return [
        Finding(
            "saving_rank",
            f"Zone {first['zone']} ranks first for a saving campaign: its meters draw "
            f"{first['rank_kw']:,.2f} kW on average, and {share(first['rank_share'], 1)} of the "
            "area's peak.",
            zone=first["zone"],
        )
    ]


def _estimates(zones: pd.DataFrame) -> list[Finding]:
    gappy = zones[zones["measured"] < MOSTLY_MEASURED].sort_values("measured")
    if gappy.empty:
        return []
    return [
        Finding(
            "estimated_energy",
            f"In {count(len(gappy), 'zone')}, over {1 - MOSTLY_MEASURED:.0%} of the energy fell "
            f"into gaps and is estimated. Zone {gappy['zone'].iloc[0]} has the least that was "
            f"measured: {share(gappy['measured'].iloc[0], 1)}.",
            zones=len(gappy),
        )
    ]


def facts_section(zones: pd.DataFrame, facts: Facts) -> Section:
    zones = zones.sort_values("save_rank")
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
        "Zone facts",
        [
            Table(zones.sort_values("zone"), sizes | (DEMAND if "conn_kw" in zones else {})),
            "The load factor is the mean load divided by the peak. The diversity factor is the sum "
            "of the meters' own peaks divided by their peak together. Gaps are estimated.",
            f"Without a connected load, and counted at their zone's mean: "
            f"{count(facts.unconnected, 'meter')}."
            if facts.unconnected
            else None,
            "For a saving campaign, zones are ranked by the sum of their places in use per meter "
            "and in their share of the hour in which all meters together peaked. Outsized meters "
            "are left out of this, and each zone's largest meter counts as its second largest.",
            Table(zones, ranks),
        ],
    )


def strata_section(zones: Zones, facts: Facts) -> Section:
    area = facts.strata[facts.strata["zone"].isna()]
    weeks = {
        zones.names[label]: rows.set_index(["band", "meters"])[HOURS]
        for label, rows in area.groupby("type")
    }
    return Section(
        "Tariff strata",
        [
            Picture(
                plots.strata_weeks(weeks, facts.bands),
                "The mean week of each type's meters, by their monthly consumption, with the "
                "number of meters. strata.csv has the same for each zone.",
            )
        ],
    )
