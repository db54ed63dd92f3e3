"""From readings and a map to load types and zones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import geopandas as gpd

from geoload.cluster import cluster_profiles, sweep_profiles
from geoload.core.progress import stage
from geoload.jobs.inputs import load
from geoload.jobs.signatures import takes
from geoload.jobs.zones.facts import with_facts
from geoload.jobs.zones.map_inputs import load_map, load_network
from geoload.jobs.zones.result import ZoneStudy
from geoload.jobs.zones.selection import check_sites, homes_to_zone, typical_weeks_of_homes
from geoload.jobs.zones.settings import ZoneRecipe, ZoneSizes, ZonesSettings
from geoload.jobs.zones.zone_layers import find_zones
from geoload.prepare import Repaired, screen


def draw_zones(
    repaired: Repaired,
    meters: gpd.GeoDataFrame,
    barriers: Sequence[gpd.GeoDataFrame],
    recipe: ZoneRecipe,
    **more: Any,
) -> ZoneStudy:
    """Follow the paper's method, on `meters` from `load_map`. `more` goes to `find_zones`."""
    shops = meters.index[meters["commercial"]]
    with stage("Building typical weeks", 0, 0.1):
        cleaned = screen(repaired, recipe.min_months)
        weeks = typical_weeks_of_homes(cleaned, shops, recipe)
    with stage("Finding types", 0.1, 0.6):
        sweep = sweep_profiles(weeks, band=recipe.band, seed=recipe.seed) if recipe.sweep else None
        best = recipe.after(sweep)
        types = cluster_profiles(weeks, **best.clustering())
    with stage("Drawing zones", 0.6, 1):
        nearby = homes_to_zone(meters, cleaned, types, recipe)
        zones = find_zones(
            meters.loc[nearby.meters.index.union(shops)],
            types,
            barriers,
            rule=recipe.zone_rule,
            readings=repaired.readings,
            within=meters.get("within"),
            commercial=meters["commercial"],
            seed=recipe.seed,
            **recipe.part(ZoneSizes) | more,
        )
    meters = meters.assign(type=types.by_meter.astype("Int64"), stability=types.stability)
    zones = zones.on_map(meters, nearby.excluded, types.table["description"].to_dict())
    return ZoneStudy(recipe, repaired, sweep, types, nearby, replace(zones, recipe=best))


def study_zones(settings: ZonesSettings) -> ZoneStudy:
    """Read the inputs, draw the zones and work out their facts."""
    meters, barriers = load_map(settings)
    more = {"network": load_network(settings), "compare_rules": settings.compare_rules}
    with stage("Reading", 0, 0.25):
        loaded = load(settings, meters)
        check_sites(settings.zone_rule, meters, loaded.raw.meter_ids)
    with stage("Cleaning readings", 0.25, 0.35):
        repaired = loaded.repaired()
    with stage("Finding types", 0.35, 0.95):
        tested = settings.test_zones or None
        study = draw_zones(repaired, meters, barriers, settings, test_zones=tested, **more)
    with stage("Adding up load", 0.95, 1):
        zones, facts = with_facts(study.zones, repaired, settings.bands_kwh)
    return replace(study, zones=replace(zones, read_as=loaded.read_as), facts=facts)


@takes(ZonesSettings)
def run_zones(settings: ZonesSettings) -> ZoneStudy:
    """Find load types, and draw zones of like customers that cross no barrier.

    Returns
    -------
    ZoneStudy
        Its `zones` with their facts, its `types`, and the outcome of the steps before them.

    References
    ----------
    *Definition of Residential Power Load Profiles Clusters Using Machine Learning and Spatial
    Analysis*.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> run_zones(*sample_street(), k=2).zones.zones["type_name"].tolist()
    ['evening peak', 'night peak']
    """
    return study_zones(settings)
