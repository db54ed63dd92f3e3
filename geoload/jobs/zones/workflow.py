"""From readings and a map to load types and zones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.cluster import Types, cluster_profiles, sweep_profiles
from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.core.memory import release_memory
from geoload.core.progress import stage
from geoload.core.readings import Readings
from geoload.jobs.inputs import load
from geoload.jobs.signatures import takes
from geoload.jobs.zones.district_result import DistrictStudy
from geoload.jobs.zones.district_zones import as_zones
from geoload.jobs.zones.districts import Districts
from geoload.jobs.zones.facts import with_facts
from geoload.jobs.zones.map_inputs import StudyMap, load_map
from geoload.jobs.zones.paper_tables import announce, constancy
from geoload.jobs.zones.result import ZoneStudy
from geoload.jobs.zones.selection import check_sites, homes_to_zone, typical_weeks_of_homes
from geoload.jobs.zones.settings import ZoneRecipe, ZoneSizes, ZonesSettings
from geoload.jobs.zones.zone_layers import find_zones
from geoload.prepare import Cleaned, Repaired, screen
from geoload.spatial import Nearby


@dataclass(frozen=True, eq=False)
class Typed:
    """The `types` of the `cleaned` readings, by the `best` recipe of any `sweep`."""

    cleaned: Cleaned
    sweep: pd.DataFrame | None
    best: ZoneRecipe
    types: Types

    def of(self, meters: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
        return meters.assign(
            type=self.types.by_meter.astype("Int64"), stability=self.types.stability
        )

    @property
    def words(self) -> dict[int, str]:
        return self.types.table["description"].to_dict()


def find_types(repaired: Repaired, meters: gpd.GeoDataFrame, recipe: ZoneRecipe) -> Typed:
    shops = meters.index[meters["commercial"]]
    with stage("Building typical weeks", 0, 0.1):
        cleaned = screen(repaired, recipe.min_months)
        weeks = typical_weeks_of_homes(cleaned, shops, recipe)
    with stage("Finding types", 0.1, 0.6):
        sweep = sweep_profiles(weeks, band=recipe.band, seed=recipe.seed) if recipe.sweep else None
        best = recipe.after(sweep)
        types = cluster_profiles(weeks, **best.clustering())
    return Typed(cleaned, sweep, best, types)


def draw_zones(
    repaired: Repaired,
    meters: gpd.GeoDataFrame,
    barriers: Sequence[gpd.GeoDataFrame],
    recipe: ZoneRecipe,
    typed: Typed | None = None,
    **more: Any,
) -> ZoneStudy:
    """Follow the paper's method, on `meters` from `load_map`. `more` goes to `find_zones`."""
    typed = typed or find_types(repaired, meters, recipe)
    shops, cleaned, types = meters.index[meters["commercial"]], typed.cleaned, typed.types
    with stage("Drawing zones", 0.6, 1):
        nearby = homes_to_zone(meters, cleaned, types, recipe)
        release_memory(len(meters))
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
    zones = replace(zones.on_map(typed.of(meters), nearby.excluded, typed.words), recipe=typed.best)
    release_memory(len(meters))
    return ZoneStudy(recipe, repaired, typed.sweep, types, nearby, zones)


def take_districts(
    repaired: Repaired, layers: StudyMap, districts: Districts, recipe: ZoneRecipe
) -> DistrictStudy:
    """Describe the user's districts by load types, beside the zones that geoload would draw."""
    meters, barriers = layers.meters, layers.barriers
    typed, own = find_types(repaired, meters, recipe), None
    if meters.geometry.notna().any():
        try:
            more = {"network": layers.network, "test_zones": False}
            own = draw_zones(repaired, meters, barriers, recipe, typed, **more).zones
        except InputError as error:
            note = Finding("no_own_zones", f"geoload drew no zones to compare with. {error}")
            districts = replace(districts, notes=(*districts.notes, note))
    zones = as_zones(districts, typed.of(meters), barriers, repaired, typed.types, own)
    zones = replace(zones.on_map(zones.meters, zones.excluded, typed.words), recipe=typed.best)
    members = Nearby(zones.meters.dropna(subset="zone"), zones.excluded, np.inf)
    return DistrictStudy(recipe, repaired, typed.sweep, typed.types, members, zones)


def study_zones(
    settings: ZonesSettings, check: Callable[[Readings], None] = lambda raw: None
) -> ZoneStudy:
    """Read the inputs, draw the zones or take the user's, and work out their facts.

    `check` sees the readings before the long steps.
    """
    layers = load_map(settings)
    meters, barriers = layers.meters, layers.barriers
    more: dict[str, Any] = {"network": layers.network, "compare_rules": settings.compare_rules}
    with stage("Reading", 0, 0.25):
        loaded = load(settings, meters)
        check_sites(settings.zone_rule, meters, loaded.raw.meter_ids)
        check(loaded.raw)
        if settings.preset:
            announce(loaded.raw)
    with stage("Cleaning readings", 0.25, 0.35):
        repaired = loaded.repaired()
    with stage("Finding types", 0.35, drawn_at := 0.5 if settings.compare_methods else 0.95):
        tested = settings.test_zones or None
        study = (
            take_districts(repaired, layers, layers.districts, settings)
            if layers.districts
            else draw_zones(repaired, meters, barriers, settings, test_zones=tested, **more)
        )
    if settings.compare_methods and study.sweep is None:
        with stage("Comparing methods", drawn_at, 0.95):
            sweep = sweep_profiles(study.types.profiles, band=settings.band, seed=settings.seed)
        study = replace(study, sweep=sweep)
    with stage("Adding up load", 0.95, 1):
        zones, facts = with_facts(study.zones, repaired, settings.bands_kwh)
        if settings.preset:
            study = replace(study, constancy=constancy(repaired.readings, study.types))
    return replace(study, zones=replace(zones, read_as=loaded.read_as), facts=facts)


@takes(ZonesSettings)
def run_zones(settings: ZonesSettings) -> ZoneStudy:
    """Find load types, and draw zones of like customers that cross no barrier.

    With `districts`, the zones are your own, and keep their names.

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
