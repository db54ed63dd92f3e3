"""From a result with zones to one that may be handed to anyone."""

from pathlib import Path

import geopandas as gpd
import pandas as pd

from geoload.core.errors import InputError, count
from geoload.io.results.folder import read_summary
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.publish.outlines import coarse_outlines
from geoload.jobs.publish.public_figures import is_safe, public_figures
from geoload.jobs.publish.result import Publication
from geoload.jobs.publish.settings import PublishSettings
from geoload.jobs.signatures import takes


@takes(PublishSettings)
def run_publish(settings: PublishSettings) -> Publication:
    """Do what `geoload publish` does. `zones` is a result folder, or the zones of `run_zones`."""
    known = KnownZones.of(settings.zones)
    safe = _safe_zones(known.areas, settings)
    outlines, grid_m = coarse_outlines(safe, known.meters, settings.grid_m)
    figures = public_figures(safe, settings.max_share)
    public = gpd.GeoDataFrame(figures, geometry=outlines).reset_index(drop=True)
    public.attrs = {"geometry_type": "MultiPolygon"}
    summary = read_summary(settings.zones) if isinstance(settings.zones, str | Path) else {}
    period = tuple(pd.Timestamp(summary[key]) for key in ("start", "end") if key in summary)
    withheld = len(known.areas) - len(safe)
    return Publication(settings, public, withheld, grid_m, period, "top_kw" in safe)


def _safe_zones(areas: gpd.GeoDataFrame, settings: PublishSettings) -> gpd.GeoDataFrame:
    if "top_share" not in areas:
        raise InputError(
            "These zones do not say how much of their energy one meter has (field top_share), so "
            "they cannot be checked. Draw them again with `geoload zones` or `run_zones`."
        )
    safe = is_safe(areas, settings.min_meters, settings.max_share)
    if not safe.any():
        small = int((areas["meters"] < settings.min_meters).sum())
        raise InputError(
            f"No zone may be published: of {count(len(areas), 'zone')}, {small} with under "
            f"{settings.min_meters} meters (--min-meters), and {len(areas) - small} with a meter "
            f"above {100 * settings.max_share:g}% of the energy (--max-share). Draw larger zones, "
            "with `geoload zones --min-meters`."
        )
    return areas[safe]
