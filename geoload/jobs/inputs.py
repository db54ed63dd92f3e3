"""A job's readings: on the local clock, with a column per supply point, and cleaned on request."""

from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import geopandas as gpd
import pandas as pd

from geoload.core.crs import timezone_at
from geoload.core.errors import InputError, count
from geoload.core.excluded import exclude, exclude_each, first_reasons
from geoload.core.findings import Finding
from geoload.core.ids import apart_from, is_among
from geoload.core.readings import Readings
from geoload.io.formats.id_lists import EXCLUDED, read_exclusions
from geoload.io.formats.map_layers import IdColumns, read_meter_rows
from geoload.io.results import cache
from geoload.jobs import kept_readings
from geoload.jobs.options import several
from geoload.jobs.read_as import ReadAs, local_name
from geoload.jobs.shared_options import WithReadings
from geoload.prepare import Cleaned, Repaired
from geoload.prepare.crowds import is_crowd
from geoload.prepare.swaps import find_swaps, join_swaps, lives

HasMeters: TypeAlias = Any
"""Settings that are both `WithReadings` and `WithMeterIds`, and have `meters`."""

NOT_ON_MAP = Finding("not_on_map", "not in the meter layer")


@dataclass(frozen=True, eq=False)
class Loaded:
    """The `raw` readings, the meters `placed` on the map, and the name of both in the cache.

    A meter that is excluded or was replaced is blank, with its reason among the `faults`.
    """

    raw: Readings
    placed: pd.Index
    read_as: ReadAs
    kept_as: cache.Inputs | None

    def repaired(self) -> Repaired:
        """Repair the readings, unless an earlier run has."""
        return replace(kept_readings.repaired(self.raw, self.kept_as), placed=self.placed)


def load(
    settings: WithReadings,
    meters: gpd.GeoDataFrame | None = None,
    earlier: ReadAs | None = None,
    chosen: pd.Index | None = None,
) -> Loaded:
    """Read the readings for a map of `meters`, which must have some of them.

    `earlier` tells how those of the job's zones were read. `chosen` are the meters of a layer that
    is given beside those zones.
    """
    settings = earlier.applied_to(settings) if earlier else settings
    raw, inputs = _read(settings)
    mapped = raw.meter_ids[:0] if meters is None else meters.index
    unwanted = read_exclusions(
        several(settings.exclude), raw.meter_ids.union(mapped), settings.encoding
    )
    unwanted = unwanted.union(pd.Index(earlier.excluded if earlier else [], dtype="str"))
    raw = raw.without(dict.fromkeys(raw.meter_ids.intersection(unwanted), EXCLUDED))
    stamps = raw.times.tz
    timezone = settings.timezone or (earlier and earlier.timezone) or local_name(stamps)
    source = "--timezone" if settings.timezone else "the zones"
    placed = mapped
    mapped_only = getattr(settings, "mapped_only", False) or bool(earlier and earlier.mapped_only)
    if meters is not None:
        placed = meters.index[meters.geometry.notna()]
        unmatched(raw.meter_ids, meters.index)
        if mapped_only:
            raw = _limited_to(raw, mapped if chosen is None else chosen)
        raw = _supply_points(raw, meters)
        if stamps and not timezone:
            timezone, source = local_name(timezone_at(meters.geometry)), "the meters' places"
    moved = None
    if stamps and timezone and timezone != str(stamps):
        note = Finding(
            "local_clock",
            f"Stamps in {stamps} are shown on the clock of {timezone}, which is that of {source}.",
            timezone=timezone,
        )
        notes = (*(one for one in raw.notes if one.code != "stamps_in_utc"), note)
        raw, moved = replace(raw.in_zone(ZoneInfo(timezone)), notes=notes), _name(stamps)
    facts = [str(raw.times.tz), raw.notes, raw.faults]
    read_as = replace(ReadAs.of(settings, timezone, moved, unwanted), mapped_only=mapped_only)
    return Loaded(raw, placed, read_as, inputs and inputs.varied(facts))


def load_readings(settings: WithReadings) -> Readings:
    """Read the readings of a job that has no map."""
    return load(settings).raw


def _limited_to(raw: Readings, studied: pd.Index) -> Readings:
    others = apart_from(raw.meter_ids, studied)
    if others.empty:
        return raw
    note = Finding(
        "mapped_only",
        f"The study is limited to the chosen meters. It leaves out {len(others):,} of the "
        f"{count(len(raw.meter_ids), 'meter')} in the readings.",
        meters=len(others),
    )
    return replace(raw.without(dict.fromkeys(others, NOT_ON_MAP)), notes=(*raw.notes, note))


def _supply_points(raw: Readings, meters: gpd.GeoDataFrame) -> Readings:
    """Join swaps, and blank a crowd that had the load to get a zone and now reads only zeros."""
    in_use = lives(raw)
    zoned = meters["zone"].dropna().index if "zone" in meters else meters.index[:0]
    read = apart_from(raw.meter_ids[is_among(raw.meter_ids, zoned)], [*raw.faults])
    idle = apart_from(read, in_use.index)
    if is_crowd(len(idle), len(zoned)):
        raw = raw.without(dict.fromkeys(idle, Finding("no_readings", "no readings but zeros")))
    return join_swaps(raw, find_swaps(in_use, meters.geometry))


def _name(zone: tzinfo) -> str | None:
    """Give a fixed offset the name by which an option takes it, whose sign is reversed."""
    offset = zone.utcoffset(None)
    if zone is UTC or offset is None:
        return str(zone)
    hours, rest = divmod(offset, pd.Timedelta(hours=1))
    return None if rest else f"Etc/GMT{-hours:+}"


def _read(settings: WithReadings) -> tuple[Readings, cache.Inputs | None]:
    """Return the readings, and what names them in the cache if work on them may be kept."""
    first, *others = settings.sources
    if isinstance(first, Readings | Cleaned) and not others:
        return first.raw if isinstance(first, Cleaned) else first, None
    return kept_readings.read(settings)


def unmatched(read: pd.Index, mapped: pd.Index) -> pd.DataFrame:
    """Exclude the meters that only the readings, or only the map, know."""
    only_read = apart_from(read, mapped).sort_values()
    only_mapped = apart_from(mapped, read).sort_values()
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
            else "Check that both files cover the same meters, or name the columns with"
            " --id-column and --meter-id-column."
        )
        raise InputError(
            f"None of the {count(len(read), 'meter id')} in the readings is in the meter layer "
            f'("{one}" against "{other}"). {remedy}'
        )
    tables = []
    for near, code, words in (
        (near_read, "not_on_map", "not in the meter layer, which has"),
        (near_mapped, "not_in_readings", "not in the readings, which have"),
    ):
        alike = {
            id: Finding(code, f'{words} "{like}"', like=like) for id, like in near.dropna().items()
        }
        plain = Finding(code, words.partition(",")[0])
        tables += [exclude_each("matching", alike), exclude("matching", near.index, plain)]
    return first_reasons(*tables)


def _lookalikes(ids: pd.Index, others: pd.Index) -> pd.Series:
    """Find for each id another that differs only by leading zeros or letter case."""
    loose = pd.Series(others, others.str.lstrip("0").str.casefold(), dtype="str")
    loose = loose[~loose.index.duplicated()]
    return loose.reindex(ids.str.lstrip("0").str.casefold()).set_axis(ids)


def meter_rows(settings: HasMeters, or_table: bool = False) -> tuple[gpd.GeoDataFrame, str]:
    """Read the rows of a job's meter layer, and name their place."""
    own = several(settings.meter_id_column)
    ids = IdColumns([*map(str, own or several(settings.id_column))], required=bool(own))
    return read_meter_rows(settings.meters, settings.crs, ids, settings.encoding, or_table=or_table)
