"""Draw types and zones again on resampled weeks, to see how much of them stays."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import exclude, first_reasons
from geoload.jobs.confidence.bootstrap import agreement, resample_weeks
from geoload.jobs.confidence.result import Confidence
from geoload.jobs.confidence.settings import ConfidenceSettings
from geoload.jobs.inputs import unmatched
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes
from geoload.prepare import Repaired
from geoload.prepare.typical import months_of


@takes(ConfidenceSettings)
def run_confidence(settings: ConfidenceSettings) -> Confidence:
    """Do what `geoload confidence` does. Inputs are paths or objects; options are the command's."""
    with progress.stage("Reading", 0, 0.1):
        known = KnownZones.of(settings.zones)
        if known.recipe is None:
            raise InputError(
                "These zones were drawn from given types, which cannot be fitted again. "
                "Draw them with `run_zones`, or give `find_zones` the result of `cluster_profiles`."
            )
        known, loaded = known.load(settings)
        repaired = loaded.repaired()
        missing = unmatched(repaired.readings.meter_ids, known.meters.index)
    read = known.meters[~known.meters.index.isin(missing["meter_id"])]
    if read["zone"].isna().all():
        raise InputError(
            "No meter of the readings has a zone. Give those that the zones came from."
        )
    failures: list[str] = []
    with progress.stage("Refitting", 0.1, 1):
        by_meter, by_zone = agreement(read, _refits(known, repaired, settings, failures))
    unzoned = exclude("zones", pd.Series("in no zone", read.index[read["zone"].isna()]))
    meters = known.meters[["zone", "type", known.meters.geometry.name]].astype({"type": "Int64"})
    areas = known.areas.filter(["zone", "type", "type_name", "meters", "p_value", "geometry"])
    return Confidence(
        settings,
        meters.join(by_meter).rename_axis("meter_id"),
        areas.join(by_zone, on="zone"),
        first_reasons(missing, unzoned),
        failures,
    )


def _refits(
    known: KnownZones, repaired: Repaired, settings: ConfidenceSettings, failures: list[str]
) -> Iterator[pd.DataFrame]:
    assert known.recipe is not None
    rng, months = np.random.default_rng(settings.seed), months_of(repaired.readings.times)
    refits = settings.refits
    for done in range(refits):
        drawn = replace(repaired, readings=resample_weeks(repaired.readings, months, rng))
        # A new seed too, since a zone that owes itself to a lucky start is not sure.
        recipe = replace(known.recipe, sweep=False, seed=int(rng.integers(2**31 - 1)))
        with progress.stage(f"Refit {done + 1} of {refits}", done / refits, (done + 1) / refits):
            try:
                meters = replace(known, recipe=recipe).redraw(drawn).zones.meters
            except InputError as error:
                failures.append(str(error))
                meters = known.meters.iloc[:0]
        yield meters
    if len(failures) == refits:
        raise InputError(f"No refit could draw zones from these readings. {failures[0]}")
