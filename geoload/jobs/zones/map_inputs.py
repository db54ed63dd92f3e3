"""Read the meters with the columns that zones need, the districts, barriers and network."""

import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import geopandas as gpd
import pandas as pd

from geoload import io
from geoload.core import progress
from geoload.core.errors import InputError, some
from geoload.io.formats.district_layers import read_districts
from geoload.io.formats.map_layers import one_per_meter
from geoload.io.parse import names
from geoload.io.results.files import GEOPACKAGE
from geoload.jobs.inputs import meter_rows
from geoload.jobs.options import Source, several
from geoload.jobs.own_columns import METER_FIELDS, WORKING_COLUMNS, set_apart
from geoload.jobs.shared_options import WithDistricts
from geoload.jobs.zones.districts import Districts
from geoload.jobs.zones.facts import band_limits, connected_load
from geoload.jobs.zones.settings import ZoneSizes, ZonesSettings
from geoload.spatial.arguments import checked_rule, meter_column

COMMERCIAL = {"true", "1", "1.0", "yes", "y", "x", "commercial", "business", "non-residential"}
RESIDENTIAL = {"false", "0", "0.0", "no", "n", "", "residential", "domestic", "household"}
AGAINST_DISTRICTS = (
    "n_zones",
    "max_meters",
    "max_peak_kw",
    "within",
    "compare_rules",
    "test_zones",
)


@dataclass(frozen=True, eq=False)
class StudyMap:
    """The layers of a study.

    The `meters` have their own columns, a boolean `commercial`, and `within` and `connected_kw` on
    request. With districts of a column, their geometry may be null throughout.
    """

    meters: gpd.GeoDataFrame
    barriers: list[gpd.GeoDataFrame]
    network: gpd.GeoDataFrame | None
    districts: Districts | None


def load_map(settings: ZonesSettings) -> StudyMap:
    """Read the meters and the other layers. Options that cannot work are refused first."""
    _check_options(settings)
    progress.report("Reading the map")
    crs, encoding = settings.crs, settings.encoding
    rows, place = meter_rows(settings, or_table=settings.districts is not None)
    meters = _with_columns(one_per_meter(rows, place), settings)
    if meters.geometry.isna().all() and several(settings.barriers):
        raise _unplaced(place)
    districts = None
    if settings.districts is not None:
        districts = districts_of(rows, meters, place, settings, encoding)
    lines = partial(io.read_barriers, crs=crs, encoding=encoding)
    network = None if settings.network is None else lines(settings.network)
    return StudyMap(meters, [*map(lines, several(settings.barriers))], network, districts)


def districts_of(
    rows: gpd.GeoDataFrame,
    meters: gpd.GeoDataFrame,
    place: str,
    settings: WithDistricts,
    encoding: str | None,
) -> Districts:
    """Read what --districts names: a column of the meters' `rows`, or a layer."""
    if (column := _district_column(rows, settings)) is not None:
        return Districts.from_column(column)
    if meters.geometry.isna().all():
        raise _unplaced(place)
    outlines, notes = read_districts(
        _layer_of(settings.districts), settings.name_column, crs=settings.crs, encoding=encoding
    )
    return Districts.from_outlines(outlines, meters, notes)


def _unplaced(place: str) -> InputError:
    return InputError(
        f"{place} has no coordinates, which polygons and barriers need. Add the columns lon "
        "and lat, or give only --districts, with the name of one of its columns."
    )


def _check_options(settings: ZonesSettings) -> None:
    if settings.districts is not None:
        against = (one for one in settings.options() if one.name in AGAINST_DISTRICTS)
        if flags := [one.flag for one in against if getattr(settings, one.name)]:
            raise InputError(
                f"--districts takes your zones as they are, so {' and '.join(flags)} cannot "
                "apply. Leave that out, or leave --districts out to have zones drawn."
            )
    elif settings.name_column is not None:
        raise InputError("--name-column names a column of the districts' layer. Pass --districts.")
    checked_rule(settings.zone_rule, **settings.part(ZoneSizes))
    band_limits(settings.bands_kwh)


def _with_columns(meters: gpd.GeoDataFrame, settings: ZonesSettings) -> gpd.GeoDataFrame:
    kept = meters[["geometry"]].assign(commercial=_commercial(meters, settings.commercial_column))
    if settings.within is not None:
        kept["within"] = meter_column(meters, settings.within, "--within")
    if settings.connected_column is not None:
        kept["connected_kw"] = connected_load(meters, settings.connected_column)
    added = kept.columns.drop("geometry")
    same = [name for name in added if name in meters and meters[name].equals(kept[name])]
    taken = [*METER_FIELDS, *WORKING_COLUMNS, *["name"] * (settings.districts is not None)]
    return kept.join(set_apart(pd.DataFrame(meters.drop(columns=[*same, "geometry"])), taken))


def _district_column(rows: gpd.GeoDataFrame, settings: WithDistricts) -> pd.Series | None:
    """Return the column that --districts names, or None where it is a layer or not given."""
    if not isinstance(given := settings.districts, str):
        return None
    columns = [*rows.columns.drop("geometry")]
    # A folder may have a column's name, as the result of an earlier run has.
    if name := names.named(columns, given):
        if settings.name_column is not None:
            raise InputError(
                f'--districts is the meters\' column "{name}", whose values are the names. '
                "Leave --name-column out: it is for a layer of polygons."
            )
        return rows[name]
    if re.search(r"[./\\|]", given) or Path(given).exists():
        return None
    raise InputError(
        f'--districts "{given}" is neither a file nor a column of the meters. Give a layer of '
        f"polygons{f', or one of {some(columns, 12)}' if columns else ''}."
    )


def _layer_of(districts: Source) -> Source:
    """Take a result folder for its zones."""
    if isinstance(districts, str | os.PathLike) and Path(districts, GEOPACKAGE).is_file():
        return f"{Path(districts, GEOPACKAGE)}|layername=zones"
    return districts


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
