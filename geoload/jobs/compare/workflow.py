"""What changed between two results."""

from pathlib import Path

import pandas as pd

from geoload.core.errors import InputError
from geoload.jobs.compare.changes import LEAST_OVERLAP, meter_changes, zone_changes
from geoload.jobs.compare.result import Comparison
from geoload.jobs.compare.settings import CompareSettings
from geoload.jobs.compare.type_weeks import read_type_weeks
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes
from geoload.spatial.matching import match_members, match_shapes


@takes(CompareSettings)
def run_compare(settings: CompareSettings) -> Comparison:
    """Do what `geoload compare` does with two result folders."""
    before, after = settings.before, settings.after
    if not isinstance(before, str | Path) or not isinstance(after, str | Path):
        raise InputError("Results are compared as folders. Save each first, and give its path.")
    old, new = KnownZones.of(before), KnownZones.of(after)
    if old.meters.index.intersection(new.meters.index).empty:
        raise InputError(
            f'{before} and {after} have no meter id in common ("{old.meters.index[0]}" against '
            f'"{new.meters.index[0]}"). Compare results of one area, with ids spelt alike.'
        )
    old_weeks, new_weeks = read_type_weeks(before), read_type_weeks(after)
    types = match_shapes(old_weeks, new_weeks)
    zones = match_members(old.meters["zone"], new.meters["zone"], LEAST_OVERLAP)
    return Comparison(
        settings,
        meter_changes(old.meters, new.meters, types, zones),
        zone_changes(old.areas, new.areas, types, zones),
        _with_unpaired(types, old_weeks.index, new_weeks.index),
        old_weeks,
        new_weeks,
    )


def _with_unpaired(pairs: pd.DataFrame, old: pd.Index, new: pd.Index) -> pd.DataFrame:
    gone = pd.DataFrame({"before": old.difference(pairs["before"])})
    added = pd.DataFrame({"after": new.difference(pairs["after"])})
    table = pd.concat([pairs, gone, added], ignore_index=True)
    table = table.astype({"before": "Int64", "after": "Int64"})
    return table.rename(columns={"before": "old_type", "after": "new_type"})
