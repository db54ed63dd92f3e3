"""What changed between two results."""

from geoload.jobs.compare.changes import (
    LEAST_OVERLAP,
    check_comparable,
    meter_changes,
    zone_changes,
)
from geoload.jobs.compare.result import Comparison
from geoload.jobs.compare.settings import CompareSettings
from geoload.jobs.compare.type_weeks import scaled_alike, type_weeks, with_unpaired
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes
from geoload.spatial.matching import match_members, match_shapes


@takes(CompareSettings)
def run_compare(settings: CompareSettings) -> Comparison:
    """Pair the types and zones of two results, and list the meters and zones that changed.

    Each may be a result, its folder, or zones. Types are paired by the shape of their weeks, or
    by their meters where one side has no weeks, as bare zones and bills have none.

    Returns
    -------
    Comparison
        Its `meters` and `zones` each have their `change`, and `types` lists the pairs.

    References
    ----------
    Hubert and Arabie (1985), Comparing partitions, *Journal of Classification* 2, for the
    adjusted Rand index.

    Examples
    --------
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> zones = run_zones(readings, meters, k=2, method="euclidean")
    >>> fewer = run_zones(readings, meters.drop("00"), k=2, method="euclidean")
    >>> run_compare(zones, fewer).meters["change"].value_counts().to_dict()
    {'same': 39, 'removed': 1}
    """
    old, new = KnownZones.of(settings.before), KnownZones.of(settings.after)
    check_comparable(old.meters, new.meters)
    old_weeks, new_weeks = type_weeks(settings.before), type_weeks(settings.after)
    old_types, new_types = old.meters["type"], new.meters["type"]
    alike = True
    if old_weeks is None or new_weeks is None:
        types = match_members(old_types, new_types, LEAST_OVERLAP).drop(columns="kept")
        listed = with_unpaired(types, old_types, new_types)
    else:
        alike = scaled_alike(settings.before, settings.after)
        types = match_shapes(old_weeks, new_weeks)
        listed = with_unpaired(types, old_weeks.index, new_weeks.index)
    zones = match_members(old.meters["zone"], new.meters["zone"], LEAST_OVERLAP)
    by_meter = meter_changes(old.meters, new.meters, types, zones)
    by_zone = zone_changes(old.areas, new.areas, types, zones)
    for side, names in (("old", old.names), ("new", new.names)):
        for table in (by_meter, by_zone) if names else ():
            at = [*table].index(f"{side}_zone") + 1
            table.insert(at, f"{side}_name", table[f"{side}_zone"].map(names).astype("str"))
    return Comparison(settings, by_meter, by_zone, listed, old_weeks, new_weeks, alike)
