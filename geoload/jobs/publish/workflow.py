"""From a result with zones to one that may be handed to anyone."""

import geopandas as gpd

from geoload.jobs.known_zones import KnownZones
from geoload.jobs.publish.outlines import coarse_outlines
from geoload.jobs.publish.public_figures import public_figures, safe_zones
from geoload.jobs.publish.result import Publication
from geoload.jobs.publish.settings import PublishSettings
from geoload.jobs.signatures import takes


@takes(PublishSettings)
def run_publish(settings: PublishSettings) -> Publication:
    """Make zones fit to hand to anyone: coarse outlines and figures, and no single meter.

    A zone is withheld if it has too few meters, or one with too much of its energy.

    Returns
    -------
    Publication
        Its `zones` have outlines in whole squares of `grid_m` metres, and rounded `energy_kwh`
        and `peak_kw`. `withheld` counts the other zones.

    Examples
    --------
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> zones = run_zones(readings, meters, k=2, method="euclidean")
    >>> public = run_publish(zones)
    >>> public.zones["meters"].tolist(), public.withheld
    ([20, 20], 0)
    """
    known = KnownZones.of(settings.zones)
    safe = safe_zones(known.areas, settings.min_meters, settings.max_share)
    outlines, grid_m = coarse_outlines(safe, known.meters, settings.grid_m)
    figures = public_figures(safe, settings.max_share)
    public = gpd.GeoDataFrame(figures, geometry=outlines).reset_index(drop=True)
    public.attrs = {"geometry_type": "MultiPolygon"}
    withheld = len(known.areas) - len(safe)
    return Publication(settings, public, withheld, grid_m, known.period, "top_kw" in safe)
