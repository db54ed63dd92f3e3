"""Which meters take part in the types and in the zones, and why the others do not."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.cluster import Profiles, Types
from geoload.core.errors import InputError
from geoload.core.excluded import COMMERCIAL, exclude, exclude_where, first_reasons
from geoload.core.findings import Finding
from geoload.core.ids import apart_from, is_among
from geoload.jobs.inputs import unmatched
from geoload.jobs.zones.settings import ZoneRecipe
from geoload.prepare import Cleaned, weeks_by_block
from geoload.spatial import Nearby, proximity_filter
from geoload.spatial.spopt_rules import check_size

LOOSEST = Finding("loosest_type", "of the loosest type (--drop-loosest)")
UNSTABLE = Finding("unstable_type", "its type changes between months (--stable-only)")


def check_sites(rule: str, meters: gpd.GeoDataFrame, read: pd.Index) -> None:
    """Refuse more sites than the rule takes, before the long steps."""
    homes = meters[is_among(meters.index, read) & ~meters["commercial"]]
    check_size(rule, len(homes.get_coordinates().drop_duplicates()))


def typical_weeks_of_homes(cleaned: Cleaned, shops: pd.Index, recipe: ZoneRecipe) -> Profiles:
    homes = cleaned.readings.select(apart_from(cleaned.readings.meter_ids, shops))
    marked = exclude("commercial", shops, COMMERCIAL)
    _check_some_left(len(homes.meter_ids), first_reasons(marked, cleaned.excluded))
    return Profiles.stored(weeks_by_block(homes, recipe.scaling))


def homes_to_zone(
    meters: gpd.GeoDataFrame, cleaned: Cleaned, types: Types, recipe: ZoneRecipe
) -> Nearby:
    """Keep the homes that have a type and neighbours. Every other meter gets its reason."""
    unstable = {UNSTABLE: recipe.stable_only & (types.stability < 1)}
    left_out = first_reasons(
        exclude("commercial", meters.index[meters["commercial"]], COMMERCIAL),
        unmatched(cleaned.repairs.index, meters.index),
        cleaned.excluded,
        exclude_where("types", types.by_meter.index, unstable),
    )
    homes = meters[~is_among(meters.index, left_out["meter_id"])]
    _check_some_left(len(homes), left_out)
    nearby = Nearby(homes, left_out, np.inf)
    if recipe.neighbours:
        nearby = proximity_filter(homes, neighbours=recipe.neighbours, radius_m=recipe.radius_m)
        _check_some_left(len(nearby.meters), nearby.excluded)
    homes, left_out = nearby.meters, first_reasons(left_out, nearby.excluded)
    if recipe.drop_loosest:  # As in the paper, its meters have counted as neighbours.
        loosest = is_among(homes.index, types.by_meter.index[types.by_meter == types.loosest])
        left_out = first_reasons(left_out, exclude("types", homes.index[loosest], LOOSEST))
        _check_some_left(len(homes := homes[~loosest]), left_out)
    return Nearby(homes, left_out, nearby.radius_m)


def _check_some_left(number: int, excluded: pd.DataFrame) -> None:
    if not number:
        causes = "; ".join(
            f"{reason} ({meters:,})"
            for reason, meters in excluded["reason"].value_counts().head(3).items()
        )
        raise InputError(
            f"No meter is left to draw zones from: {causes}. "
            "Give readings for a week or more, or relax the option that excludes the meters."
        )
