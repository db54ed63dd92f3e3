"""Read a workflow's inputs, and match the meters of the readings with those of the map."""

from functools import partial
from pathlib import Path

import geopandas as gpd
import pandas as pd

from geoload import io, progress
from geoload.errors import InputError, count, some
from geoload.excluded import exclude, first_reasons
from geoload.io import cache, kept
from geoload.prepare import Repaired, repair
from geoload.readings import Readings
from geoload.spatial.arguments import meter_column
from geoload.workflows.facts import connected_load
from geoload.workflows.settings import Reading, WithReadings
from geoload.workflows.settings.zones import ZonesSettings

COMMERCIAL = {"true", "1", "1.0", "yes", "y", "x", "commercial", "business", "non-residential"}
RESIDENTIAL = {"false", "0", "0.0", "no", "n", "", "residential", "domestic", "household"}


def load_readings(settings: WithReadings) -> Readings:
    """Read the readings, unless they are `Readings` already or an earlier run has kept them."""
    return _read(settings)[0]


def load_repaired(settings: WithReadings, mapped: pd.Index | None = None) -> Repaired:
    """Read and repair the readings, unless an earlier run has. `.readings.raw` is what was read.

    Readings with none of the `mapped` meters are refused before the cleaning.
    """
    with progress.stage("Reading", 0, 0.75):
        raw, inputs = _read(settings)
    if mapped is not None:
        unmatched(raw.meter_ids, mapped)
    with progress.stage("Cleaning readings", 0.75, 1):
        if inputs and (entry := cache.find("cleaned", inputs)):
            progress.report("Using the cleaned readings kept from an earlier run", 1)
        else:
            made = repair(raw)
            parts: kept.Parts = {
                "filled": made.readings,
                "measured": made.measured,
                "repairs": made.repairs,
            }
            if not inputs or not (entry := _keep("cleaned", inputs, parts)):
                return made
    filled, measured = kept.readings(entry, "filled", raw), kept.readings(entry, "measured")
    return Repaired(filled, measured, kept.table(entry, "repairs"))


def _read(settings: WithReadings) -> tuple[Readings, cache.Inputs | None]:
    """Return the readings, and what names them in the cache if work on them may be kept."""
    first, *others = settings.readings
    if isinstance(first, Readings) and not others:
        return first.raw or first, None
    options = settings.part(Reading)
    inputs = cache.identify(settings.readings, options)
    if inputs and (entry := cache.find("read", inputs)):
        progress.report("Using the readings kept from an earlier run", 1)
        return kept.readings(entry, "raw"), inputs
    raw = io.read_readings(settings.readings, **options)
    if not inputs or not inputs.unchanged():
        return raw, None
    entry = _keep("read", inputs, {"raw": raw})
    return kept.readings(entry, "raw") if entry else raw, inputs


def _keep(stage: str, inputs: cache.Inputs, parts: kept.Parts) -> Path | None:
    return cache.keep(stage, inputs, kept.size_bytes(parts), partial(kept.write, parts))


def load_map(settings: ZonesSettings) -> tuple[gpd.GeoDataFrame, list[gpd.GeoDataFrame]]:
    """Read the meters, and the layers of barriers.

    The meters have a boolean column `commercial`, and `within` and `connected_kw` on request.
    """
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
    barriers = [io.read_barriers(layer, crs=crs, encoding=encoding) for layer in settings.barriers]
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


def unmatched(read: pd.Index, mapped: pd.Index) -> pd.DataFrame:
    """Exclude the meters that only the readings, or only the map, know."""
    only_read, only_mapped = read.difference(mapped), mapped.difference(read)
    near_read, near_mapped = (
        _lookalikes(only_read, only_mapped),
        _lookalikes(only_mapped, only_read),
    )
    if len(only_read) == len(read):
        pairs = near_read.dropna()
        one, other = (pairs.index[0], pairs.iloc[0]) if len(pairs) else (read[0], mapped[0])
        remedy = (
            "Were leading zeros lost, or the case changed? Keep the ids as text, alike in both."
            if len(pairs)
            else "Check that both files cover the same meters, or name the column: --id-column."
        )
        raise InputError(
            f"None of the {count(len(read), 'meter id')} in the readings is in the meter layer "
            f'("{one}" against "{other}"). {remedy}'
        )
    no_place = "not in the meter layer" + (', which has "' + near_read + '"').fillna("")
    no_readings = "not in the readings" + (', which have "' + near_mapped + '"').fillna("")
    return first_reasons(exclude("matching", no_place), exclude("matching", no_readings))


def _lookalikes(ids: pd.Index, others: pd.Index) -> pd.Series:
    """Find for each id another that differs only by leading zeros or letter case."""
    loose = pd.Series(others, others.str.lstrip("0").str.casefold(), dtype="str")
    loose = loose[~loose.index.duplicated()]
    return loose.reindex(ids.str.lstrip("0").str.casefold()).set_axis(ids)
