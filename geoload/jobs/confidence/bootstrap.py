"""How surely meters belong to their zones: a bootstrap over whole weeks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.blocks import Block
from geoload.core.errors import InputError
from geoload.core.readings import Readings, clock
from geoload.core.threads import in_threads
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.zones.result import ZoneStudy
from geoload.prepare import Repaired
from geoload.prepare.typical import months_of
from geoload.spatial.matching import match_members, renumbered

SURE = 0.8
"""The share of refits from which a meter counts as sure of its zone."""

SIDE_BY_SIDE_METERS = 50_000
"""Up to here each core takes a refit. More meters keep them busy with the blocks of one."""

WEEK = pd.Timedelta(days=7)


def refitted(
    known: KnownZones, repaired: Repaired, refits: int, seed: int, failures: list[str]
) -> Iterator[pd.DataFrame]:
    """Yield the meters of each refit. One that draws no zones has none, and joins `failures`."""
    assert known.recipe is not None
    rng, months = np.random.default_rng(seed), months_of(repaired.readings.times)
    # The question is whether a meter keeps its type, so the number of types is not chosen again.
    k = known.recipe.k or known.meters["type"].nunique() or None
    fixed = replace(known.recipe, k=k, type_names=None, sweep=False)

    def draws() -> Iterator[tuple[KnownZones, Repaired]]:
        for _ in range(refits):
            drawn = replace(repaired, readings=resample_weeks(repaired.readings, months, rng))
            # A new seed too, since a zone that owes itself to a lucky start is not sure.
            yield replace(known, recipe=replace(fixed, seed=int(rng.integers(2**31 - 1)))), drawn

    mapper = in_threads if len(known.meters) <= SIDE_BY_SIDE_METERS else map
    typed = mapper(_typed, draws())
    for done in range(refits):
        with progress.stage(f"Refit {done + 1} of {refits}", done / refits, (done + 1) / refits):
            redraw = next(typed)
            try:
                meters = redraw().zones.meters
            except InputError as error:
                failures.append(str(error))
                meters = known.meters.iloc[:0]
        yield meters
    if len(failures) == refits:
        raise InputError(f"No refit could draw zones from these readings. {failures[0]}")


def _typed(draw: tuple[KnownZones, Repaired]) -> Callable[[], ZoneStudy]:
    """Find a refit's types, and return what draws its zones, or fails as the types did."""
    known, repaired = draw
    with suppress(InputError):
        return partial(known.redraw, repaired, known.retype(repaired))
    return partial(known.redraw, repaired)


def resample_weeks(hourly: Readings, months: pd.PeriodIndex, rng: np.random.Generator) -> Readings:
    """Replace each week with one drawn from the same month. `months` gives each hour's month.

    All meters get the same weeks, so that weather still moves them together, and every hour keeps
    its weekday and its time on the clock.
    """
    times = clock(hourly.times)
    rows, choices = np.arange(len(times)), 0
    for month in months.unique():
        own = np.flatnonzero(months == month)
        hours = times[own]
        week = np.asarray((hours - hours[0]) // WEEK)
        whole = max(1, (hours[-1] + hourly.step - hours[0]) // WEEK)
        choices = max(choices, whole)
        row_at = pd.Series(own, hours)[~hours.duplicated()]
        # A month's last week is short. Where it is drawn, a whole week stands in for the rest.
        for among in (whole, week[-1] + 1):
            drawn = rng.integers(among, size=week[-1] + 1)[week]
            source = row_at.reindex(hours + pd.to_timedelta(7 * (drawn - week), unit="D"))
            rows[own] = np.where(source.isna(), rows[own], source)
    if choices < 2:
        raise InputError(
            "No month of the readings has two whole weeks, so there are none to draw from. "
            "Give a longer history: four weeks or more."
        )
    parts = tuple(Block(part.meter_ids, partial(_drawn, part, rows)) for part in hourly.parts)
    return replace(hourly, parts=parts)


def _drawn(block: Block, rows: np.ndarray) -> pd.DataFrame:
    table = block.load()
    return table.iloc[rows].set_axis(table.index)


def agreement(
    meters: pd.DataFrame, refits: Iterable[pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Count how often refits confirm each meter's `zone` and `type`, whatever they number them.

    Returns
    -------
    Per meter, the share of refits that kept it in its zone (`confidence`) and of its type
    (`type_conf`). Per zone, its meters' mean `confidence`, the number of `unsure` ones, and its
    mean `overlap` with its partner in a refit, which is 0 where it has none.
    """
    kept = pd.DataFrame(0.0, meters.index, ["zone", "type"])
    overlaps = []
    for refit in refits:
        again = refit[["zone", "type"]].reindex(meters.index)
        pairs = {name: match_members(meters[name], again[name]) for name in kept}
        for name in kept:
            same = renumbered(again[name], pairs[name]) == meters[name]
            kept[name] += same.fillna(False).astype(float)
        overlaps.append(pairs["zone"].set_index("before")["overlap"])
    shares = (kept / len(overlaps)).set_axis(["confidence", "type_conf"], axis=1)
    zones = shares["confidence"].groupby(meters["zone"]).mean().to_frame()
    zones["unsure"] = (shares["confidence"] < SURE).groupby(meters["zone"]).sum()
    total = pd.concat(overlaps).groupby(level=0).sum()
    zones["overlap"] = total.reindex(zones.index, fill_value=0.0) / len(overlaps)
    shares["confidence"] = shares["confidence"].where(meters["zone"].notna())
    shares["type_conf"] = shares["type_conf"].where(meters["type"].notna())
    return shares, zones
