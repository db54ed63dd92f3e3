"""Read the meters with the columns that zones need, the barriers and the network."""

import geopandas as gpd
import pandas as pd

from geoload import io
from geoload.core import progress
from geoload.core.errors import InputError, some
from geoload.jobs.options import several
from geoload.jobs.zones.facts import band_limits, connected_load
from geoload.jobs.zones.settings import ZoneSizes, ZonesSettings
from geoload.spatial.arguments import checked_rule, meter_column

COMMERCIAL = {"true", "1", "1.0", "yes", "y", "x", "commercial", "business", "non-residential"}
RESIDENTIAL = {"false", "0", "0.0", "no", "n", "", "residential", "domestic", "household"}


def load_map(settings: ZonesSettings) -> tuple[gpd.GeoDataFrame, list[gpd.GeoDataFrame]]:
    """Read the meters, and the layers of barriers. Options that cannot work are refused first.

    The meters have a boolean column `commercial`, and `within` and `connected_kw` on request.
    """
    checked_rule(settings.zone_rule, **settings.part(ZoneSizes))
    band_limits(settings.bands_kwh)
    progress.report("Reading the map")
    crs, encoding = settings.crs, settings.encoding
    meters = io.read_meters(
        settings.meters, id_column=settings.id_column, crs=crs, encoding=encoding
    )
    kept = meters[["geometry"]].assign(commercial=_commercial(meters, settings.commercial_column))
    if settings.within is not None:
        kept["within"] = meter_column(meters, settings.within, "--within")
    if settings.connected_column is not None:
        kept["connected_kw"] = connected_load(meters, settings.connected_column)
    barriers = [
        io.read_barriers(layer, crs=crs, encoding=encoding) for layer in several(settings.barriers)
    ]
    return kept, barriers


def load_network(settings: ZonesSettings) -> gpd.GeoDataFrame | None:
    """Read the cables or streets, if there are any."""
    if settings.network is None:
        return None
    return io.read_barriers(settings.network, crs=settings.crs, encoding=settings.encoding)


def _commercial(meters: gpd.GeoDataFrame, name: str | None) -> pd.Series | bool:
    if name is None:
        return False
    marks = meter_column(meters, name, "--commercial-column")
    marks = marks.astype("str").fillna("").str.strip().str.casefold()
    if len(odd := marks[~marks.isin(COMMERCIAL | RESIDENTIAL)].unique()):
        raise InputError(
            f'The meters\' column "{name}" holds {some(odd)}. '
            "Mark commercial meters with yes, true or 1, and the others with no, false or 0."
        )
    return marks.isin(COMMERCIAL)
