"""One sentence for each zone on what sets its load apart from the whole area's."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoload.core.quantities import quantity
from geoload.jobs.zone_names import label
from geoload.jobs.zones.zone_curves import PER_CENTS, WHOLE, LoadCurves
from geoload.report.words import share

TIMES_OF_DAY = ((0, 6), (6, 10), (10, 16), (16, 22))
LEAST_CONTRAST = 1.05
"""The ratio between a zone's figure and the area's from which its shape counts as different."""
LEAST_SIZE_RATIO = 1.5
LEAST_EXPORT_PER_CENT = 2
LEAST_HOURS_APART = 2
MOST_TRAITS = 2
WEEKDAYS = 5


class Trait(NamedTuple):
    """`weight` is 1 where a difference begins to be worth telling."""

    weight: float
    words: str


class Shape(NamedTuple):
    """What is compared: the kW drawn by day and hour, by season, and how often it exports."""

    drawn_kw: np.ndarray
    season_kw: dict[str, float]
    export_per_cent: float


def zone_traits(
    zones: pd.DataFrame,
    curves: LoadCurves,
    area: LoadCurves,
    usual_kw: float,
    names: Mapping[int, str],
) -> pd.Series:
    """Return a sentence per zone, with its peak and the two traits in which it differs most.

    `zones` has their facts by `zone`: `meters`, `peak_kw`, `kw_meter`, `top_share`, and whether
    their meters were `steady`, that is in service all along. Otherwise seasons tell nothing.
    `usual_kw` is the mean load per meter that theirs is compared with.
    """
    (usual,) = _shapes(area).values()
    shapes, sentences = _shapes(curves), {}
    for zone, facts in zones.to_dict("index").items():
        name = label(zone, names)
        if zone not in shapes or pd.isna(facts["peak_kw"]):
            sentences[zone] = f"{name} has no readings."
            continue
        with np.errstate(divide="ignore", invalid="ignore"):
            traits = [*_of_shape(shapes[zone], usual, facts["steady"]), *_of_size(facts, usual_kw)]
        told = sorted((one for one in traits if one.weight >= 1), reverse=True)[:MOST_TRAITS]
        peak = f"{name} peaks at {quantity(facts['peak_kw'], 'W')}"
        sentences[zone] = (
            f"{peak}; {', and '.join(one.words for one in told)}."
            if told
            else f"{peak}, and nothing sets it apart: its load follows the area's."
        )
    return pd.Series(sentences, dtype="str")


def _shapes(curves: LoadCurves) -> dict[Any, Shape]:
    weeks = curves.weeks[WHOLE]
    drawn_kw = weeks.clip(lower=0).to_numpy(float).reshape(-1, 7, 24)
    seasons = {
        name: kw.clip(lower=0).mean(axis=1).to_numpy() for name, kw in curves.seasons.items()
    }
    exporting = np.where(curves.duration < 0, 100 - PER_CENTS, 0).max(axis=1)
    return {
        zone: Shape(drawn_kw[at], {name: kw[at] for name, kw in seasons.items()}, exporting[at])
        for at, zone in enumerate(weeks.index)
    }


def _of_shape(own: Shape, area: Shape, steady: bool) -> Iterator[Trait]:
    by_time_of_day = (_by_time_of_day(own, area, *hours) for hours in TIMES_OF_DAY)
    yield _strongest([*by_time_of_day, _by_peak_hour(own, area)])
    weekend, usual = (kw[WEEKDAYS:].mean() / kw[:WEEKDAYS].mean() for kw, *_ in (own, area))
    yield Trait(
        _weight(weekend, usual),
        f"its weekends lie {_against(weekend)} its weekdays (the area's {_against(usual)})",
    )
    if steady:
        yield _strongest(_by_season(own, area, season) for season in own.season_kw)
    if own.export_per_cent >= max(LEAST_EXPORT_PER_CENT, 2 * area.export_per_cent):
        yield Trait(np.inf, f"it exports in {own.export_per_cent:.0f}% of the hours")


def _by_time_of_day(own: Shape, area: Shape, start: int, end: int) -> Trait:
    part, usual = (kw[:, start:end].sum() / kw.sum() for kw, *_ in (own, area))
    return Trait(
        _weight(part, usual),
        f"it draws {part:.1%} of its energy from {start:02}:00 to {end:02}:00 "
        f"(the area {usual:.1%})",
    )


def _by_peak_hour(own: Shape, area: Shape) -> Trait:
    """A peak counts as elsewhere by how far the zone's load has fallen at the area's."""
    day_kw = own.drawn_kw.mean(axis=0)
    hour, usual = day_kw.argmax(), area.drawn_kw.mean(axis=0).argmax()
    apart = min((hour - usual) % 24, (usual - hour) % 24) >= LEAST_HOURS_APART
    return Trait(
        _weight(day_kw[hour], day_kw[usual]) if apart else 0,
        f"its mean day is highest at {hour:02}:00 (the area's at {usual:02}:00)",
    )


def _by_season(own: Shape, area: Shape, season: str) -> Trait:
    level, usual = (one.season_kw[season] / one.drawn_kw.mean() for one in (own, area))
    return Trait(
        _weight(level, usual),
        f"from {season} its load lies {_against(level)} its yearly mean "
        f"(the area's {_against(usual)})",
    )


def _of_size(facts: Mapping[str, Any], usual_kw: float) -> Iterator[Trait]:
    if facts["meters"] > 2 and facts["top_share"] > 0.5:
        yield Trait(np.inf, f"one meter has {share(facts['top_share'], 1)} of its energy")
    elif facts["kw_meter"] > 0 and usual_kw > 0:
        yield Trait(
            _weight(facts["kw_meter"], usual_kw, LEAST_SIZE_RATIO),
            f"its meters draw {quantity(facts['kw_meter'], 'W')} on average "
            f"(the area's {quantity(usual_kw, 'W')})",
        )


def _weight(own: float, usual: float, least_ratio: float = LEAST_CONTRAST) -> float:
    if not np.isfinite([own, usual]).all() or own == usual:
        return 0
    return abs(np.log(np.divide(own, usual))) / np.log(least_ratio)


def _strongest(traits: Iterable[Trait]) -> Trait:
    return max(traits, default=Trait(0, ""))


def _against(ratio: float) -> str:
    return f"{abs(ratio - 1):.0%} {'above' if ratio >= 1 else 'below'}"
