"""From readings and a map to load types and zones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.cluster import Profiles, Types, cluster_profiles, sweep_profiles
from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import exclude, first_reasons
from geoload.core.ids import is_among
from geoload.jobs.inputs import load, unmatched
from geoload.jobs.signatures import takes
from geoload.jobs.zones.facts import band_limits, with_facts
from geoload.jobs.zones.map_inputs import load_map, load_network
from geoload.jobs.zones.result import ZoneStudy
from geoload.jobs.zones.settings import ZoneRecipe, ZonesSettings
from geoload.jobs.zones.zone_layers import Zones, find_zones
from geoload.prepare import Cleaned, Repaired, screen, weeks_by_block
from geoload.spatial import Nearby, proximity_filter
from geoload.spatial.arguments import checked_rule
from geoload.spatial.spopt_rules import check_size


@takes(ZonesSettings)
def run_zones(settings: ZonesSettings) -> ZoneStudy:
    return study_zones(settings)


def study_zones(settings: ZonesSettings) -> ZoneStudy:
    checked_rule(settings.zone_rule, settings.min_meters, settings.n_zones, settings.max_meters)
    band_limits(settings.bands_kwh)
    meters, barriers = load_map(settings)
    network = load_network(settings)
    with progress.stage("Reading", 0, 0.25):
        loaded = load(settings, meters)
    with progress.stage("Cleaning readings", 0.25, 0.35):
        repaired = loaded.repaired()
    homes = meters[is_among(meters.index, repaired.readings.meter_ids) & ~meters["commercial"]]
    check_size(settings.zone_rule, len(homes.get_coordinates().drop_duplicates()))
    with progress.stage("Finding types", 0.35, 0.95):
        study = draw_zones(
            repaired,
            meters,
            barriers,
            settings,
            test_zones=settings.test_zones or None,
            network=network,
            compare_rules=settings.compare_rules,
        )
    with progress.stage("Adding up load", 0.95, 1):
        connected_kw = meters.get("connected_kw")
        zones, facts = with_facts(study.zones, repaired, connected_kw, settings.bands_kwh)
    return replace(study, zones=replace(zones, read_as=loaded.read_as), facts=facts)


def draw_zones(
    repaired: Repaired,
    meters: gpd.GeoDataFrame,
    barriers: Sequence[gpd.GeoDataFrame],
    recipe: ZoneRecipe,
    test_zones: bool | None = None,
    **options: Any,
) -> ZoneStudy:
    """Follow the recipe, and sweep anew if it says so.

    `meters` has a boolean column `commercial`, and may have `within`.
    `options` go to `find_zones`: a `network`, a `graph` or `compare_rules`.
    """
    shops = meters.index[meters["commercial"]]
    with progress.stage("Building typical weeks", 0, 0.1):
        cleaned = screen(repaired, recipe.min_months)
        weeks = _homes_weeks(cleaned, shops)
    with progress.stage("Finding types", 0.1, 0.6):
        sweep = sweep_profiles(weeks, band=recipe.band, seed=recipe.seed) if recipe.sweep else None
        chosen = recipe if sweep is None else _best_of(sweep, recipe)
        types = cluster_profiles(
            weeks, chosen.method, chosen.k, chosen.gamma, chosen.band, chosen.seed
        )
    left_out = first_reasons(
        exclude("commercial", pd.Series("marked as commercial", shops)),
        unmatched(repaired.readings.meter_ids, meters.index),
        cleaned.excluded,
        _unwanted_types(types, recipe),
    )
    homes = meters[~is_among(meters.index, left_out["meter_id"])]
    _check_some_left(len(homes), left_out)
    nearby = Nearby(homes, first_reasons(), np.inf)
    if recipe.neighbours:
        nearby = proximity_filter(homes, neighbours=recipe.neighbours, radius_m=recipe.radius_m)
    _check_some_left(len(nearby.meters), nearby.excluded)
    with progress.stage("Drawing zones", 0.6, 1):
        zones = find_zones(
            meters.loc[nearby.meters.index.union(shops)],
            types.by_meter,
            barriers,
            rule=recipe.zone_rule,
            n_zones=recipe.n_zones,
            min_meters=recipe.min_meters,
            max_meters=recipe.max_meters,
            max_peak_kw=recipe.max_peak_kw,
            readings=repaired.readings,
            within=meters.get("within"),
            commercial=meters["commercial"],
            test_zones=test_zones,
            seed=recipe.seed,
            **options,
        )
    excluded = first_reasons(left_out, nearby.excluded, zones.excluded)
    zones = replace(_on_whole_map(zones, meters, types), excluded=excluded, recipe=chosen)
    return ZoneStudy(recipe, repaired, weeks, sweep, types, nearby, zones)


def _homes_weeks(cleaned: Cleaned, shops: pd.Index) -> Profiles:
    homes = cleaned.readings.select(cleaned.readings.meter_ids.difference(shops))
    marked = exclude("commercial", pd.Series("marked as commercial", shops))
    _check_some_left(len(homes.meter_ids), first_reasons(marked, cleaned.excluded))
    return Profiles.stored(weeks_by_block(homes))


def _best_of(sweep: pd.DataFrame, recipe: ZoneRecipe) -> ZoneRecipe:
    best = sweep.fillna({"gamma": 1.0}).iloc[0]
    return replace(recipe, method=best["method"], k=int(best["k"]), gamma=float(best["gamma"]))


def _unwanted_types(types: Types, recipe: ZoneRecipe) -> pd.DataFrame:
    reasons = pd.Series(index=types.by_meter.index, dtype="str")
    if recipe.drop_loosest:
        reasons[types.by_meter == types.loosest] = "of the loosest type (--drop-loosest)"
    if recipe.stable_only:
        reasons[types.stability < 1] = "its type changes between months (--stable-only)"
    return exclude("types", reasons)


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


def _on_whole_map(zones: Zones, meters: gpd.GeoDataFrame, types: Types) -> Zones:
    """Add the meters that earlier steps left out, and the words for the types."""
    words = types.table["description"]
    table = zones.zones.copy()
    table.insert(2, "type_name", table["type"].map(words).astype("str"))
    return replace(
        zones,
        zones=table,
        meters=meters.assign(
            type=types.by_meter.astype("Int64"),
            zone=zones.meters["zone"],
            stability=types.stability,
        ),
        names={label: f"Type {label}: {text}" for label, text in words.items()},
    )
