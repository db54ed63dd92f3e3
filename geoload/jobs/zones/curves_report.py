"""Each zone's sentence and curves, in the report and in files."""

import numpy as np
import pandas as pd

from geoload.core.errors import count
from geoload.jobs.zone_names import label, names_of, noun_of
from geoload.jobs.zones.facts import Portraits
from geoload.jobs.zones.strata import HOURS
from geoload.jobs.zones.zone_curves import PER_CENTS, WHOLE, LoadCurves
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Section
from geoload.report.cards import Card, Cards, Curve
from geoload.report.cartography import zone_colours

MOST_CARDS = 1000


def curves_section(zones: Zones, portraits: Portraits) -> Section:
    own, area = portraits.curves, portraits.area
    names, colours = names_of(zones.zones), zone_colours(zones.zones)
    noun = noun_of(zones.zones)
    factors = (own.size_kw / area.size_kw.iloc[0]).dropna()

    def beside(zone: int, own_kw: pd.DataFrame, area_kw: pd.DataFrame) -> Curve:
        return Curve(own_kw.loc[zone].to_numpy(float), factors[zone] * area_kw.to_numpy(float)[0])

    weeks = own.seasons or {"Mean week": own.weeks[WHOLE]}
    area_weeks = area.seasons or {"Mean week": area.weeks[WHOLE]}
    cards = [
        Card(
            zone,
            f"{label(zone, names)}: {count(meters, 'meter')}",
            colours[zone],
            portraits.traits[zone],
            {title: beside(zone, weeks[title], area_weeks[title]) for title in weeks},
            beside(zone, own.duration, area.duration),
        )
        for zone, meters in zones.zones[["zone", "meters"]].head(MOST_CARDS).to_numpy().tolist()
        if zone in factors
    ]
    return Section(
        f"What sets each {noun} apart",
        [
            f"The dark line is the load of the {noun}'s meters together. The thin orange line is "
            "that of the whole area without outsized meters, scaled to the same mean so that only "
            "its shape differs. The axes of the weeks need not start at zero. The load-duration "
            "curve shows the load that is reached in each share of the hours.",
            Cards(cards, PER_CENTS),
            f"These are the {MOST_CARDS:,} largest {noun}s. zone_traits.csv, season_weeks.csv and "
            "load_duration.csv have all."
            if len(zones.zones) > MOST_CARDS
            else None,
        ],
    )


def curve_files(portraits: Portraits) -> dict[str, pd.DataFrame]:
    """The whole area's rows come first, with no `zone`."""
    both = LoadCurves.joined([portraits.area, portraits.curves])
    zone = pd.Index([None, *portraits.curves.duration.index], "Int64", name="zone")
    weeks = {season: kw.set_axis(zone).set_axis(HOURS, axis=1) for season, kw in both.weeks.items()}
    seasons = pd.concat(weeks, names=["season"]).astype(float).round(4).reset_index()
    duration = {
        "zone": zone.repeat(len(PER_CENTS)),
        "hours_pct": np.tile(PER_CENTS, len(zone)),
        "kw": both.duration.to_numpy(float).ravel().round(4),
    }
    return {
        "zone_traits.csv": portraits.traits.rename_axis("zone").reset_index(name="traits"),
        "season_weeks.csv": seasons[["zone", "season", *HOURS]].sort_values(
            "zone", kind="stable", na_position="first"
        ),
        "load_duration.csv": pd.DataFrame(duration),
    }
